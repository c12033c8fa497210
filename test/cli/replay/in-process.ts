/** Records and replays in the test's own process, through a real collector. */
import "../../../sdk/src/register.ts";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll } from "vitest";
import { recordingOf } from "../../../cli/replay/recording.ts";
import { replayResultOf } from "../../../cli/replay/result.ts";
import { flush, run } from "../../../sdk/src/index.ts";
import { interceptor } from "../../../sdk/src/interceptor.ts";
import { redacted } from "../../../sdk/src/privacy/scrub.ts";
import { textOf } from "../../../sdk/src/privacy/values.ts";
import { Player } from "../../../sdk/src/replay/player.ts";
import { RECORDING_FILE } from "../../../sdk/src/replay/recording.ts";
import { ReplaySession } from "../../../sdk/src/replay/session.ts";
import { decode } from "../../../src/otlp/decode.ts";
import { cleanEnv, scratch, useCollector } from "../../support/collector.ts";

const INTERCEPTOR_METHODS = ["reply", "storedReply", "answer", "decision", "result", "verdict", "wrapped", "ended"];
const LIVE = { ...interceptor, storedReply: undefined, wrapped: undefined, ended: undefined };

const outcomeOf = (work) =>
  run({ agent: "tested" }, async (context) => work(context)).then(
    (value) => ({ value }),
    (error) => ({ error: [error.constructor.name, error.name, error.status] }),
  );

/** Returns a function that records each of some agents, and gives their outcomes and exported records by name. */
export function useRecorder() {
  const collector = useCollector();
  beforeAll(() => {
    const kept = cleanEnv();
    for (const name of Object.keys(process.env)) if (!(name in kept)) delete process.env[name];
    process.env.RUNLIGHT_URL = collector.url;
  });

  return async (agents) => {
    const ids = [];
    const outcomes = await Promise.all(
      Object.values(agents).map((agent, index) =>
        outcomeOf(({ id }) => {
          ids[index] = id;
          return agent();
        }),
      ),
    );
    await flush({ timeoutMs: 30_000 });
    await collector.flush();
    const recorded = {};
    for (const [index, name] of Object.keys(agents).entries()) {
      const { requests } = await collector.get(`/api/v1/runs/${ids[index]}/export`);
      const records = requests.flatMap((each) => decode("span", "json", Buffer.from(JSON.stringify(each))).records);
      recorded[name] = { outcome: outcomes[index], records };
    }
    return recorded;
  };
}

/** Where the player would end the process, the test runner makes it throw. */
export async function replay({ records }, agent, mode = {}) {
  const { recording, notes } = recordingOf(records, { liveModel: false, allowLiveTools: false, ...mode });
  const folder = scratch();
  writeFileSync(join(folder, RECORDING_FILE), JSON.stringify(recording));
  const session = new ReplaySession(folder);
  const player = new Player(session, { textOf, redacted });
  Object.assign(
    interceptor,
    { isLive: false },
    ...INTERCEPTOR_METHODS.map((name) => ({ [name]: player[name].bind(player) })),
  );
  const outcome = await outcomeOf(agent);
  Object.assign(interceptor, LIVE);
  return { outcome, ...replayResultOf(recording, { entries: session.journal.read(), exitCode: 0 }, notes) };
}
