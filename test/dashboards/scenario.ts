/**
 * One hour whose every figure can be worked out by hand. Durations are 1,000 times a power of two, which the
 * percentiles hold exactly. Weighted, it has 14 live runs, of which 10 are decided and 4 failed.
 */
import { RUNLIGHT } from "../../src/contract/attributes.ts";
import {
  approval,
  call,
  check,
  feedback,
  HOUR,
  injectedCalls,
  MINUTE,
  OVERLOAD,
  QUOTA,
  RATE_LIMIT,
  route,
  run,
  tool,
} from "./traffic.ts";

export const FROM = Math.floor(Date.now() / HOUR) * HOUR - 2 * HOUR;
export const TO = FROM + HOUR;
export const at = (minute) => FROM + minute * MINUTE;

export const AWKWARD = "o'brien\\";
export const IDS = {
  saved: "b".repeat(32),
  exhausted: "c".repeat(32),
  wrong: "d".repeat(32),
  broken: "e".repeat(32),
  injected: "a".repeat(32),
};

export const CONFIG = {
  objectives: { success: 0.5, latency_seconds: 5, latency_share: 0.5, agents: { [AWKWARD]: { success: 0.75 } } },
  people: { hourly_rate_usd: 36 },
  // Guesses that a better detector may make differently, and that no panel here is about.
  policy: { disable: ["retry_storm", "ungrounded_argument", "unverified_claim"] },
};

const v1 = { start: at(10), release: "v1" };
const v2 = { start: at(30), release: "v2" };
const lab = { agent: AWKWARD, service: "lab" };
const write = { [RUNLIGHT.toolEffect]: "write" };

const LIVE = [
  // A success that stands for four.
  run({
    ...v1,
    ms: 2000,
    weight: 4,
    steps: [
      route([call("alpha", { ms: 1000, tokens: [1000, 100, 500], usd: 0.02, firstTokenMs: 250, left: 50 })]),
      tool("get_order", { ms: 250 }),
      check(true),
      feedback({ rating: 1, overridden: false, review_ms: 10_000 }),
    ],
  }),
  // Saved by a fallback, a second later.
  run({
    ...v1,
    id: IDS.saved,
    ms: 4000,
    steps: [
      route([
        call("alpha", { ms: 500, error: RATE_LIMIT, left: 0 }),
        call("beta", { gap: 500, ms: 2000, tokens: [2000, 200], usd: 0.1, id: "twice" }),
      ]),
    ],
  }),
  run({
    ...v2,
    id: IDS.exhausted,
    attributes: { "tenant.id": AWKWARD },
    error: QUOTA,
    steps: [route([call("alpha", { ms: 500, error: OVERLOAD }), call("beta", { ms: 500, error: QUOTA })])],
  }),
  // A false success, 4 seconds of work and 8 of waiting.
  run({
    ...v2,
    id: IDS.wrong,
    ms: 12_000,
    steps: [
      call("alpha", { ms: 2000, tokens: [1000, 100, 0], usd: 0.04 }),
      approval("refund", "approved", 8000),
      tool("refund", { ms: 500, attributes: write }),
      check(false, "wrong_value"),
      feedback({ rating: 0, overridden: true, fix_ms: 120_000, switch_ms: 32_000 }),
    ],
  }),
  // Of unknown usage and cost.
  run({
    ...lab,
    start: at(30),
    id: IDS.broken,
    ms: 8000,
    error: "the search failed",
    steps: [
      call("gamma", { ms: 4000, id: "twice", droppedAttributes: 3 }),
      tool("search", { ms: 1000, error: "503 Service Unavailable" }),
    ],
  }),
  run({
    ...lab,
    start: at(40),
    ms: 2000,
    steps: [tool("wipe", { ms: 500, attributes: { ...write, [RUNLIGHT.toolNeedsApproval]: true } })],
  }),
  run({ ...lab, start: at(40), id: IDS.injected, ms: 4000, steps: injectedCalls() }),
  // Undecided: cancelled, waiting and abandoned.
  run({
    ...v2,
    start: at(50),
    ms: 16_000,
    ending: "cancelled",
    steps: [approval("refund", "refused", 2000), tool("get_order", { ms: 250 })],
  }),
  run({
    ...v2,
    start: at(50) + 1,
    root: false,
    steps: [tool("get_order", { ms: 250 }), approval("refund", "pending", 0)],
  }),
  run({ ...v2, start: at(50), root: false, steps: [tool("get_order", { ms: 250 })] }),
];

const trials = (task, verdicts) =>
  verdicts.map((passed) =>
    run({ ...v2, source: "trial", task, steps: [call("alpha"), ...(passed === null ? [] : [check(passed)])] }),
  );

const ELSEWHERE = [
  ...trials("steady", [true, true, true, true]),
  ...trials("flaky", [true, true, false, false, null]),
  run({ ...v2, source: "replay", task: "flaky", steps: [call("alpha"), check(false)] }),
  run({ ...v1, start: at(-30), steps: [call("alpha", { error: RATE_LIMIT }), call("alpha")] }),
  run({ ...v1, start: at(-20) }),
  run({ ...v2, start: at(61), error: "too late to count" }),
];

export async function playScenario(collector) {
  await collector.send([...LIVE, ...ELSEWHERE].flat());
  await collector.flush();
  await collector.send(run({ ...v2, start: at(50), root: false, steps: [tool("get_order", { ms: 250 })] }));
  await collector.flush(false);
}
