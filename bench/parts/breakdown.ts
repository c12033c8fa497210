import { SUPPORT } from "../../cli/demo/agents/support.ts";
import { Random } from "../../cli/demo/random.ts";
import { recordRun } from "../../cli/demo/run-spans.ts";
import { call, say } from "../../cli/demo/script.ts";
import type { Breakdown } from "../../collector/api/schemas/breakdown.ts";
import type { Conversation } from "../../collector/api/schemas/conversations.ts";
import { encodeJson } from "../../src/otlp/encode-json.ts";
import { DAY_MS, prepareHistory } from "../input/history.ts";
import { asInProduction } from "../input/production.ts";
import { type Figure, figure } from "../measure/figures.ts";
import { withInstance } from "../measure/measurement.ts";
import { metered, repeat, timed } from "../measure/queries.ts";
import { send } from "../measure/sender.ts";
import type { Runlight } from "../systems/runlight.ts";
import type { Part } from "./part.ts";

const TURNS = 100;
const CONVERSATION = "a-long-conversation";

/** What finding a conversation would read without an index: the same view, with a condition that no index serves. */
const WITHOUT_INDEX = `SELECT * FROM conversations WHERE endsWith(conversation_id, '${CONVERSATION}')`;

export const breakdown: Part = {
  name: "breakdown",
  title: "Breakdowns, prompt versions and conversations, through the API",
  measure: (bench) =>
    withInstance(bench.runlight, async (instance) => {
      const { rounds, steps, olderSteps, days, spans } = bench.flags;
      await instance.drain(
        await send(instance.url, bench.load(Math.ceil(spans / 2), { transform: asInProduction }).values()),
      );
      const end = Date.now();
      const fill = await prepareHistory(instance.database, end);
      await sendConversation(instance, end, days);
      await fill(0, 0, steps);
      await fill(1, days - 1, olderSteps);
      const stored = await instance.database.number("SELECT count() FROM runlight.runs");

      const figures: Figure[] = [];
      const measure = async <Reply>(name: string, path: string): Promise<[bytes: number, Reply]> => {
        const [bytes, reply] = await metered(instance, () => instance.api<Reply>(path));
        figures.push(figure(name, "ms", await repeat(rounds, async () => (await timed(() => instance.api(path)))[0])));
        return [bytes, reply];
      };
      const day = `from=${end - DAY_MS}&to=${end}`;
      const [, byTenant] = await measure<Breakdown>("24 hours by an attribute", `breakdown?${day}&by=tenant.id`);
      const [, byUser] = await measure<Breakdown>("24 hours by user", `breakdown?${day}&by=user`);
      const [dayBytes, byModel] = await measure<Breakdown>("24 hours by model", `breakdown?${day}&by=model`);
      const [hourBytes] = await measure("1 hour by model", `breakdown?from=${end - DAY_MS / 24}&to=${end}&by=model`);
      await measure("the runs of one model's row", `runs?${day}&ended=true&response_model=${byModel.groups[0]?.value}`);
      await measure("24 hours by an attribute, as CSV", `breakdown?${day}&by=tenant.id&format=csv`);
      await measure("prompt versions of 24 hours", `prompts?${day}`);
      await measure("conversations of 24 hours", `conversations?${day}`);
      const [, page] = await measure<Conversation>(
        "a page of one conversation, with content",
        `conversations/${CONVERSATION}?offset=40`,
      );
      // A page past the last turn reads only the runs, and no spans.
      const [indexed] = await metered(instance, () => instance.api(`conversations/${CONVERSATION}?offset=${TURNS}`));
      const [scanned] = await metered(instance, () => instance.api("sql", { sql: WITHOUT_INDEX }));

      if (page.conversation.runs !== TURNS || !page.turns.every((turn) => turn.answered))
        bench.fail("the conversation came back without some of its turns or answers");
      if (Math.abs((byModel.total.cost_usd ?? 0) / (byTenant.total.cost_usd ?? 0) - 1) > 1e-9)
        bench.fail("the cost by model differs from the cost by tenant");
      bench.note(
        `${stored} runs stored; the day has ${byTenant.total.stored_runs}, of ${byTenant.group_count} tenants and ${byUser.group_count} users`,
      );
      return [
        ...figures,
        figure("by model, bytes read, 1 hour / 24 hours", "times", [hourBytes / dayBytes]),
        figure("one conversation, bytes read / without its index", "times", [indexed / scanned]),
      ];
    }),
};

/** Its turns come in two sittings, on the oldest and the newest day. Each repeats the ones before it. */
async function sendConversation(instance: Runlight, end: number, days: number): Promise<void> {
  const random = new Random(1);
  const earlier: string[] = [];
  for (let turn = 0; turn < TURNS; turn++) {
    const [request, answer] = [`Where is parcel T-${turn}?`, `Parcel T-${turn} is on its way.`];
    const turns = [call("track_parcel", { tracking_id: `T-${turn}` }, { status: "in_transit" }), say(answer)];
    const script = { agent: SUPPORT, request, turns, conversation: { id: CONVERSATION, earlier } };
    const minutesAgo = (turn < TURNS / 2 ? (days - 1) * 1440 : 0) + TURNS + 10 - turn;
    const body = encodeJson("span", recordRun({ script, minutesAgo, random: random.fork() }, end).spans);
    const reply = await fetch(`${instance.url}/v1/traces`, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body,
    });
    if (!reply.ok) throw new Error(`a turn was refused with ${reply.status}`);
    earlier.push(request, answer);
  }
  await instance.api("flush", {});
}
