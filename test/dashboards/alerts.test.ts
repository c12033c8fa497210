import { beforeAll, expect, test } from "vitest";
import { RUNLIGHT } from "../../src/contract/attributes.ts";
import { useCollector } from "../support/collector.ts";
import { rounded } from "./figures.ts";
import {
  approval,
  call,
  check,
  HOUR,
  injectedCalls,
  MINUTE,
  OVERLOAD,
  QUOTA,
  RATE_LIMIT,
  run,
  tool,
} from "./traffic.ts";

const collector = useCollector({
  config: { objectives: { environments: ["prod"], agents: { "it's flaky\\": { success: 0.5 } } } },
});

/** No alert looks back as far as the moment before. */
const [INCIDENT, HEALTHY, BATCH] = [10, 20, 30].map((days) => Date.now() - days * 24 * HOUR);

/** Runs that ended at even steps from `newest` to `oldest` minutes before a moment. `describe` gets 0 for the newest. */
const before =
  (moment) =>
  (agent, count, [newest, oldest], describe = () => ({})) =>
    Array.from({ length: count }, (_, i) => {
      const own = { ms: 1000, ...describe(i) };
      const end = moment - 1000 - (newest + ((oldest - newest) * i) / count) * MINUTE;
      return run({ agent, start: end - own.ms, ...own });
    }).flat();

const crash = () => ({ error: "TypeError: order is undefined" });
const every = (n, describe) => (i) => (i % n === 0 ? describe() : {});
const only =
  (...steps) =>
  () => ({ steps });
const heavy = () => ({ weight: 4 });
const costing = (usd) => only(call("alpha", { usd }));
const overloaded = () => ({ error: OVERLOAD, steps: [call("down", { error: OVERLOAD })] });
const JUST_NOW = [0, 8];

function incidents() {
  const runs = before(INCIDENT);
  return [
    // Each of these three fills one of the fast windows only.
    runs("stranded", 24, JUST_NOW, overloaded),
    runs("stranded", 40, [11, 60], heavy),
    runs("broken", 30, [0, 59], crash),
    runs("broken", 40, [61, 350], heavy),
    runs("burning", 100, [0, 359], (i) => (i % 5 < 2 ? crash() : {})),
    runs("draining", 100, [0, 1439], every(5, crash)),
    runs("marathon", 24, JUST_NOW, () => ({ ...crash(), ms: 2 * HOUR })),
    runs(
      "sluggish",
      100,
      [0, 1439],
      every(5, () => ({ ms: 10 * MINUTE })),
    ),
    runs("retrying", 24, JUST_NOW, only(call("busy", { error: RATE_LIMIT }), call("busy"))),
    runs("broke", 3, [0, 3], () => ({ error: QUOTA, steps: [call("spent", { error: QUOTA })] })),
    runs("squeezed", 24, JUST_NOW, only(call("tight", { left: 6.25 }))),
    runs("spender", 26, [90, 1650], costing(0.1)),
    runs("spender", 20, [0, 59], costing(0.1)),
    runs("costlier", 20, [90, 1290], costing(0.1)),
    runs("costlier", 20, [0, 59], costing(0.3)),
    runs("liar", 20, [0, 300], (i) => ({ steps: [call("alpha"), check(i >= 4)] })),
    runs("gullible", 1, [3, 3], () => ({ ms: 2000, steps: injectedCalls() })),
    runs("hasty", 1, [3, 3], only(tool("refund", { attributes: { [RUNLIGHT.toolNeedsApproval]: true } }))),
    runs("nosy", 1, [3, 3], () => ({ attributes: { [RUNLIGHT.allowedTools]: ["search"] }, steps: [tool("shell")] })),
  ];
}

/** Everything that looks alarming and is not. */
function healthy() {
  const runs = before(HEALTHY);
  const gated = { attributes: { [RUNLIGHT.toolNeedsApproval]: true } };
  return [
    runs("steady", 100, [0, 60], (i) => ({
      ...(i % 25 === 0 && crash()),
      steps: [
        ...(i % 20 === 1 ? [call("alpha", { error: RATE_LIMIT })] : []),
        call("alpha", { usd: 0.1, left: 15 }),
        check(i !== 7),
      ],
    })),
    runs("steady", 50, [1440, 1490], costing(0.1)),
    runs("rare", 6, JUST_NOW, overloaded),
    runs("unlucky", 20, JUST_NOW, every(5, crash)),
    runs("it's flaky\\", 40, JUST_NOW, (i) => (i % 5 < 2 ? crash() : {})),
    runs("patient", 24, JUST_NOW, () => ({
      ms: 20 * MINUTE,
      steps: [approval("refund", "approved", 19 * MINUTE), tool("refund", gated)],
    })),
    runs("impatient", 24, JUST_NOW, () => ({ ending: "cancelled", ms: 10 * MINUTE })),
    runs("on trial", 24, JUST_NOW, () => ({ ...overloaded(), source: "trial" })),
    runs("staged", 24, JUST_NOW, () => ({ ...overloaded(), environment: "staging" })),
    runs("topped up", 3, [8, 12], () => ({ error: QUOTA, steps: [call("spent", { error: QUOTA })] })),
    runs("topped up", 3, [0, 3], only(call("spent"))),
    runs("cheap", 20, [90, 1650], costing(0.001)),
    runs("cheap", 20, [0, 59], costing(0.01)),
  ];
}

const RECOVERED = INCIDENT + 31 * MINUTE;
const recovery = () =>
  ["stranded", "broken", "burning", "marathon"].map((agent) => before(RECOVERED)(agent, 10, [0, 30]));

beforeAll(async () => {
  await collector.send([...incidents(), ...recovery(), ...healthy(), before(BATCH)("nightly", 100, [0, 10])].flat());
  await collector.flush();
});

/** By alert, the value for each agent or model that it fires for. */
async function firing(at) {
  const { alerts } = await collector.get(`/api/v1/alerts${at ? `?at=${at}` : ""}`);
  expect(alerts.flatMap(({ error }) => error ?? []).filter((error) => !/suppressed/.test(error))).toEqual([]);
  const valuesOf = (rows) =>
    Object.fromEntries(rows.map((row) => [row.agent ?? row.requested_model ?? "all", row.value]));
  const fired = alerts.filter(({ state }) => state === "firing");
  return rounded(Object.fromEntries(fired.map(({ id, rows }) => [id, valuesOf(rows)])));
}

test.concurrent("each alert fires for its own incident, with the size of it", async () => {
  const burn = (share) => share / 0.05;
  expect(await firing(INCIDENT)).toEqual(
    rounded({
      "success-burn-fast": { stranded: burn(1), broken: burn(1), burning: burn(0.4), marathon: burn(1) },
      "success-burn-slow": {
        stranded: burn(24 / 184),
        broken: burn(30 / 190),
        burning: burn(0.4),
        draining: burn(0.2),
        marathon: burn(1),
      },
      "latency-burn-fast": { marathon: burn(1) },
      "latency-burn-slow": { marathon: burn(1), sluggish: burn(0.2) },
      "capacity-errors": { down: 1 },
      "capacity-absorbed": { busy: 0.5 },
      "quota-exhausted": { spent: 3 },
      "low-headroom": { tight: 0.0625 },
      "cost-spike": { spender: 20 },
      "cost-per-run": { costlier: 3 },
      "false-successes": { liar: 0.2 },
      "prompt-injection": { gullible: 1 },
      "unapproved-action": { hasty: 1 },
      "forbidden-tool": { nosy: 1 },
    }),
  );
});

test.concurrent("nothing fires in healthy traffic, or for what only looks alarming", async () => {
  expect(await firing(HEALTHY)).toEqual({});
});

test.concurrent("the pages end soon after the incident does", async () => {
  const fired = Object.keys(await firing(RECOVERED));
  expect(fired).toContain("success-burn-slow");
  expect(fired.filter((id) => /fast|capacity|quota/.test(id))).toEqual([]);
});

test.concurrent("steady traffic that stops is silence, and the end of a batch is not", async () => {
  const [tooSoon, silent, afterBatch] = await Promise.all(
    [HEALTHY + 14 * MINUTE, HEALTHY + 16 * MINUTE, BATCH + 16 * MINUTE].map(firing),
  );
  expect(tooSoon).not.toHaveProperty("telemetry-silent");
  expect(silent).toEqual({ "telemetry-silent": { all: 16 * MINUTE } });
  expect(afterBatch).toEqual({});
});

test("a lagging pipeline raises only its own alert, until it catches up", async () => {
  const runs = before(Date.now());
  await collector.send([runs("late", 100, [20, 80]), runs("late", 100, [16, 20], overloaded)].flat());
  await collector.flush();
  const lagging = await firing();
  expect(Object.keys(lagging)).toEqual(["telemetry-lagging"]);
  expect(lagging["telemetry-lagging"].all / MINUTE).toBeCloseTo(16.4, 0);
  const { alerts } = await collector.get("/api/v1/alerts");
  expect(alerts.find(({ id }) => id === "telemetry-lagging").severity).toBe("page");
  expect(alerts.find(({ id }) => id === "success-burn-fast").state).toBe("unknown");

  await collector.send(runs("late", 1, [0, 0], overloaded));
  await collector.flush();
  expect(Object.keys(await firing(Date.now()))).toEqual(["success-burn-fast", "success-burn-slow"]);
});
