import { beforeAll, expect, test } from "vitest";
import { ASK, installation, runApp } from "./support/app.ts";
import { useRig } from "./support/rig.ts";

const rig = useRig();
let folder;
beforeAll(() => {
  folder = installation();
});

const QUARTER = { OTEL_TRACES_SAMPLER: "parentbased_traceidratio", OTEL_TRACES_SAMPLER_ARG: "0.25" };
const PRELUDE = `
  import "@runlight/sdk/register";
  import { context, trace } from "@opentelemetry/api";
  import { feedback, run, tool, verify } from "@runlight/sdk";
  ${ASK}
  const tracer = trace.getTracer("library");
  const inSpan = (work, attributes) =>
    tracer.startActiveSpan("request", { attributes }, async (span) => {
      try { return await work(span); } finally { span.end(); }
    });
  const underRemote = (traceId, work, traceFlags = 1) =>
    context.with(trace.setSpanContext(context.active(), { traceId, spanId: "1".repeat(16), traceFlags, isRemote: true }), work);
  const annotate = (id) => {
    feedback(id, { rating: 1, fixMs: 10 });
    verify("later", true, { runId: id });
  };`;

const app = (service, source, env = QUARTER) => runApp(rig, { folder, service, source: PRELUDE + source, env });

/** A quarter keeps the trace ids whose last 14 digits start with c, d, e or f. These 8 ids have 2 of them. */
const traceIds = (prefix, digits = "02468ace") =>
  JSON.stringify([...digits].map((digit) => `${prefix.padEnd(18, "0")}${digit}${"1".repeat(13)}`));

const summary = ({ runs, ofKind }) =>
  runs.map(({ run_id, sample_weight, rating, fix_ms }) => ({
    ...{ sample_weight, rating, fix_ms },
    checks: ofKind("check")
      .filter((check) => check.run_id === run_id)
      .map((check) => `${check.name} ${check.sample_weight}`)
      .sort(),
  }));
const annotated = (weight, ...checks) => ({
  ...{ sample_weight: weight, rating: 1, fix_ms: 10 },
  checks: checks.map((name) => `${name} ${weight}`),
});

const RUN = `run({ agent: "a" }, ({ id }) => (verify("inside", true), id))`;

test.concurrent.each([
  ["alone", RUN],
  ["in a library's span", `inSpan(() => ${RUN})`],
  ["in another run", `inSpan(() => run({ agent: "outer" }, () => inSpan(() => ${RUN})))`],
  ["in a tool", `tool("delegate", () => ${RUN})()`],
])("every kept run has its feedback and checks, if it is %s", async (place, expression) => {
  const ended = await app(place.replace(/\W/g, "-"), `for (let i = 0; i < 80; i++) annotate(await ${expression});`);
  expect(ended.runs.length).toBeGreaterThan(0);
  expect(ended.runs.length).toBeLessThan(45);
  expect(summary(ended)).toEqual(ended.runs.map(() => annotated(4, "inside", "later")));
});

test.concurrent.each([
  ["a run", "a1", RUN, ["inside", "later"]],
  ["an inferred run", "a2", `ask("hi").then(() => traceId)`, ["later"]],
  [
    "a run with the caller's id",
    "a3",
    `inSpan(() => ask("hi").then(() => traceId + "-00000000000000"), { "runlight.run.id": traceId + "-00000000000000" })`,
    ["later"],
  ],
])("under a remote parent, the weights of %s add up to all that ran", async (_, prefix, expression, checks) => {
  const source = `for (const traceId of ${traceIds(prefix)}) annotate(await underRemote(traceId, () => ${expression}));`;
  expect(summary(await app(prefix, source))).toEqual(Array(2).fill(annotated(4, ...checks)));
});

test.concurrent("a trace id in capitals is sampled like the same id in small letters", async () => {
  const source = `for (const traceId of ${traceIds("a4", "02468ACE")}) underRemote(traceId, () => ${RUN});`;
  expect((await app("capitals", source)).runs).toHaveLength(2);
});

test.concurrent("run() gives the id that the environment names", async () => {
  const ended = await app("named", `annotate(${RUN});`, { OTEL_RESOURCE_ATTRIBUTES: "runlight.run.id=job-17" });
  expect([ended.runs[0].run_id, summary(ended)]).toEqual(["job-17", [annotated(1, "inside", "later")]]);
});

test.concurrent("under the application's own sampler, every run is kept whole with a weight of 1", async () => {
  const ended = await app(
    "own-sampler",
    `const { NodeSDK } = await import("@opentelemetry/sdk-node"), { spanProcessor } = await import("@runlight/sdk");
    new NodeSDK({ spanProcessors: [spanProcessor()], metricReaders: [], logRecordProcessors: [] }).start();
    for (let i = 0; i < 20; i++) await inSpan(() => annotate(${RUN}));`,
  );
  expect(summary(ended)).toEqual(Array(20).fill(annotated(1, "inside", "later")));
});

test.concurrent("a process that samples nothing still sends what it says of another process's runs, and no more", async () => {
  const ids = traceIds("a5");
  await app("first", `for (const traceId of ${ids}) await underRemote(traceId, () => ask("hi"));`);
  await app(
    "second",
    `for (const traceId of ${ids}) {
      annotate(traceId);
      underRemote(traceId, () => verify("downstream", true));
      await inSpan(() => {}, { "gen_ai.evaluation.name": "score", "runlight.target.run_id": traceId });
      underRemote(traceId, () => run({ agent: "dropped" }, () => verify("of the dropped run", false)));
    }`,
    { OTEL_TRACES_SAMPLER: "always_off" },
  );
  const stored = await rig.stored("service IN ('first', 'second')");
  expect(summary(stored)).toEqual(Array(2).fill(annotated(4, "downstream", "later", "score")));
  const totals = `SELECT sum(sample_weight) AS runs, sum(fix_ms * sample_weight) AS fix_ms FROM runs WHERE service IN ('first', 'second')`;
  expect(await rig.collector.sql(totals)).toEqual([{ runs: 8, fix_ms: 80 }]);
});
