/** Seeded runs and requests. The runs crowd into few minutes and names, so that a row of a rollup stands for several. */
import fc from "fast-check";
import {
  approval,
  call,
  check,
  feedback,
  HOUR,
  injectedCalls,
  MINUTE,
  OVERLOAD,
  RATE_LIMIT,
  route,
  run,
  tool,
} from "./traffic.ts";

export const START = Math.floor(Date.now() / (6 * HOUR)) * 6 * HOUR - 24 * HOUR;
export const END = START + 6 * HOUR;

const oneOf = (...values) => fc.constantFrom(...values);
const upTo = (max) => fc.noBias(fc.integer({ min: 0, max }));
const mostly = (usual, rare) => fc.oneof({ arbitrary: usual, weight: 5 }, { arbitrary: rare, weight: 1 });
const rarely = (...values) => mostly(fc.constant(undefined), oneOf(...values));
const record = (fields) => fc.record(fields, { noNullPrototype: true });

const busyMoment = fc
  .tuple(upTo(5), oneOf(0, 17, 59), upTo(MINUTE - 1))
  .map(([hour, minute, ms]) => START + hour * HOUR + minute * MINUTE + ms);

const modelCall = fc
  .tuple(
    oneOf("alpha", "alpha", "beta"),
    record({
      ms: upTo(20_000),
      error: rarely(RATE_LIMIT, OVERLOAD, "500 broken"),
      tokens: mostly(
        fc.tuple(
          upTo(900).map((tokens) => tokens + 100),
          upTo(99),
          rarely(0, 30, 70),
        ),
        fc.constant([]),
      ),
      usd: mostly(
        upTo(64).map((units) => units / 64),
        fc.constant(undefined),
      ),
      firstTokenMs: rarely(130, 270, 999),
      left: rarely(0, 13, 77),
      droppedAttributes: mostly(fc.constant(0), oneOf(0, 3)),
    }),
  )
  .map(([model, options]) => call(model, options));

const toolCall = fc
  .tuple(oneOf("get_order", "refund"), record({ ms: upTo(9000), error: rarely("503 Service Unavailable") }))
  .map(([name, options]) => tool(name, options));

const rarerStep = fc.oneof(
  fc.array(modelCall, { minLength: 1, maxLength: 2 }).map(route),
  fc.tuple(oneOf("approved", "refused"), upTo(90_000)).map(([decision, ms]) => approval("refund", decision, ms)),
  fc.tuple(fc.boolean(), rarely("wrong_value")).map(([passed, kind]) => check(passed, kind)),
  record({ rating: oneOf(0, 0.25, 1), overridden: fc.boolean(), review_ms: upTo(9000), fix_ms: rarely(500) }).map(
    feedback,
  ),
);

const randomRun = record({
  start: busyMoment,
  ms: mostly(oneOf(61_234, 300_999, 301_000, 301_001), upTo(3 * HOUR)),
  steps: mostly(
    fc.array(mostly(fc.oneof(modelCall, toolCall), rarerStep), { minLength: 1, maxLength: 4 }),
    fc.oneof(fc.array(rarerStep, { minLength: 2, maxLength: 4 }), fc.constant(injectedCalls())),
  ),
  agent: oneOf("support", "support", "billing"),
  weight: rarely(2, 4),
  source: rarely("trial", "import"),
  task: rarely("first", "second"),
  trial: rarely(1, 2),
  error: rarely("gave up"),
  root: mostly(fc.constant(true), fc.boolean()),
});

export const randomRuns = (seed, count) =>
  fc.sample(randomRun, { seed, numRuns: count, unbiased: true }).map(({ trial, ...options }) =>
    run({
      ...options,
      release: options.start < START + 3 * HOUR ? "v1" : "v2",
      attributes: { "runlight.trial": trial },
    }),
  );

/** Most ranges begin and end inside a busy minute. Their buckets are long or short periods, or less. */
export const randomRequest = fc
  .tuple(
    mostly(busyMoment, oneOf(START + HOUR, START + 4 * HOUR)),
    oneOf(3 * HOUR, 3 * HOUR + 17 * MINUTE, 5 * HOUR),
    oneOf(2, 5, 20, 60, 150),
    fc.record({ agent: oneOf([], ["support"]), model: oneOf([], ["alpha"], ["beta-1"]), source: oneOf([], ["live"]) }),
  )
  .map(([from, ms, buckets, filters]) => ({ from, to: from + ms, buckets, filters }));
