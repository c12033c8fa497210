import { describe, expect, it } from "vitest";
import { MAX_RUN_RECORDS } from "../../../collector/analysis/trace-pages.ts";
import { MAX_SMALL_TRACE_RECORDS } from "../../../src/store/records.ts";
import { useCollector } from "../../support/collector.ts";
import { agentSpan, chatSpan, log, newSpanId, newTraceId, runSpans, span } from "../../support/records.ts";

const collector = useCollector();
const START = Date.now() - 600_000;

const queries = (count, place) => Array.from({ length: count }, () => span({ name: "SELECT", start: START, ...place }));
const job = (id, place) => runSpans({ start: START, attributes: { "runlight.run.id": id }, ...place });
const rowsOf = (traceId, columns, view = "runs") =>
  collector.sql(`SELECT ${columns} FROM ${view} WHERE trace_id = '${traceId}' ORDER BY run_id`);
async function sendAndFlush(records) {
  for (let i = 0; i < records.length; i += 10_000) await collector.send(records.slice(i, i + 10_000));
  await collector.flush(false);
}

/** A batch job with every way for a record to find its run. Only the trace's id differs between two calls. */
function batchJob(traceId) {
  const at = (id, fields) => ({ traceId, spanId: id.repeat(16), start: START, ...fields });
  const under = (id, parent, fields) => at(id, { parent: parent.repeat(16), ...fields });
  const declares = (id) => ({ attributes: { "runlight.run.id": id } });
  const score = {
    "gen_ai.response.id": "reply-b",
    "gen_ai.evaluation.name": "x",
    "gen_ai.evaluation.score.label": "fail",
  };
  return [
    chatSpan(under("3", "2")),
    span(under("4", "2", { name: "HTTP GET", attributes: { "user.id": "user-1" } })),
    chatSpan(under("7", "6", { attributes: { "gen_ai.response.id": "reply-b" } })),
    span(under("6", "5", { name: "retry wrapper" })),
    agentSpan(under("2", "1", declares("a"))),
    chatSpan(under("9", "8")),
    agentSpan(under("8", "5", declares("inside b"))),
    agentSpan(under("5", "1", declares("b"))),
    chatSpan(under("a", "1", { resource: { "runlight.run.id": "by resource" } })),
    log({ traceId, spanId: "1".repeat(16), time: START, eventName: "gen_ai.evaluation.result", attributes: score }),
    span(at("1", { name: "batch", ms: 1000, attributes: { "tenant.id": "acme" } })),
  ];
}

describe("a large trace", () => {
  const [small, large] = [newTraceId(), newTraceId()];
  const COLUMNS = "* EXCEPT (trace_id, received_at, analysed_at)";

  it("has the same runs as a small one, although its records arrive one by one", async () => {
    await sendAndFlush([
      ...batchJob(small),
      ...queries(MAX_SMALL_TRACE_RECORDS, { traceId: large, parent: "1".repeat(16) }),
    ]);
    for (const record of batchJob(large)) await sendAndFlush([record]);
    expect(await rowsOf(small, "run_id, model_calls, user_id, verdict")).toEqual([
      { run_id: "a", model_calls: 1, user_id: "user-1", verdict: "unchecked" },
      { run_id: "b", model_calls: 1, user_id: "", verdict: "fail" },
      { run_id: "by resource", model_calls: 1, user_id: "", verdict: "unchecked" },
      { run_id: "inside b", model_calls: 1, user_id: "", verdict: "unchecked" },
    ]);
    expect(await rowsOf(large, "attributes")).toEqual(Array(4).fill({ attributes: { "tenant.id": "acme" } }));
    expect(await rowsOf(large, COLUMNS)).toEqual(await rowsOf(small, COLUMNS));
  });

  it("gives each run only its own other spans", async () => {
    const { spans, total } = await collector.get(`/api/v1/runs/a/spans`);
    expect([spans.map(({ name, step_id }) => [name, step_id]), total]).toEqual([
      [
        ["batch", ""],
        ["HTTP GET", "2".repeat(16)],
      ],
      2,
    ]);
  });

  it("has only the run analysed again that a late span or feedback belongs to", async () => {
    await sendAndFlush([...job("c", { traceId: large }), ...job("d", { traceId: large })]);
    const times = async () => new Map((await rowsOf(large, "run_id, analysed_at")).map(Object.values));
    const changedBy = async (task) => {
      const before = await times();
      await task();
      await collector.flush(false);
      return [...(await times())].flatMap(([id, time]) => (before.get(id) === time ? [] : id));
    };
    expect(await changedBy(() => collector.api("/api/v1/feedback", { run_id: "c", rating: 1 }))).toEqual(["c"]);
    expect(await changedBy(() => collector.send([chatSpan({ traceId: large, parent: "2".repeat(16) })]))).toEqual([
      "a",
    ]);
    const check = { run_id: "c", name: "done", passed: false };
    expect(await changedBy(() => collector.api("/api/v1/checks", check))).toEqual(["c"]);
    const [label] = (await collector.get("/api/v1/runs/c")).run.labels;
    const review = { run_id: "c", label, correct: true };
    expect(await changedBy(() => collector.api("/api/v1/reviews", review))).toEqual(["c"]);
    expect(await rowsOf(large, "run_id, model_calls, rating")).toEqual(
      expect.arrayContaining([
        { run_id: "a", model_calls: 2, rating: null },
        { run_id: "c", model_calls: 2, rating: 1 },
      ]),
    );
  });

  it("closes a run that never got its root", async () => {
    const resource = { "runlight.run.id": "unfinished" };
    await sendAndFlush([chatSpan({ traceId: large, parent: newSpanId(), resource })]);
    const ending = async () =>
      (await rowsOf(large, "run_id, ending")).find((run) => run.run_id === "unfinished").ending;
    expect(await ending()).toBe("open");
    await collector.flush(true);
    expect(await ending()).toBe("normal");
  });

  it("can be relabelled, and one of its runs shown, exported and erased", async () => {
    const before = await rowsOf(large, COLUMNS);
    expect(await collector.api("/api/v1/relabel", { from: "1h" })).toMatchObject({ expired: 0, faulty: 0 });
    expect(await rowsOf(large, COLUMNS)).toEqual(before);

    const spans = job("private", { traceId: large });
    await sendAndFlush([
      ...spans,
      ...queries(MAX_SMALL_TRACE_RECORDS + 1, { traceId: large, parent: spans[0].spanId }),
    ]);
    expect((await collector.get("/api/v1/runs/d")).steps.map((step) => step.content !== null)).toEqual([
      true,
      true,
      true,
    ]);
    expect((await collector.get("/api/v1/runs/d/export")).requests).toHaveLength(3);
    const count = async () => (await collector.sql(`SELECT count() AS n FROM spans WHERE trace_id = '${large}'`))[0].n;
    const stored = await count();
    await collector.api("/api/v1/delete", { run: "private" });
    expect(stored - (await count())).toBe(3 + MAX_SMALL_TRACE_RECORDS + 1);
    expect(await rowsOf(large, COLUMNS)).toEqual(before);
  });
});

// These need more than 100,000 records each, so only CI runs them.
describe.runIf(process.env.CI === "true")("a trace past the limit of one run", () => {
  it("keeps every run whole", async () => {
    const place = { traceId: newTraceId(), parent: newSpanId() };
    const runs = Math.ceil(MAX_RUN_RECORDS / 3) + 1;
    await sendAndFlush(Array.from({ length: runs }, (_, i) => job(`item-${i}`, place)).flat());
    const whole = `SELECT count() AS n FROM runs WHERE trace_id = '${place.traceId}' AND model_calls = 2 AND empty(flaws)`;
    expect(await collector.sql(whole)).toEqual([{ n: runs }]);
  }, 180_000);

  it("marks the one run that has too many steps, and no other", async () => {
    const traceId = newTraceId();
    await sendAndFlush([...job("long", { traceId, calls: MAX_RUN_RECORDS }), ...job("short", { traceId })]);
    expect(await rowsOf(traceId, "run_id, step_count, flaws")).toEqual([
      { run_id: "long", step_count: MAX_RUN_RECORDS, flaws: ["too_many_records"] },
      { run_id: "short", step_count: 3, flaws: [] },
    ]);
  }, 180_000);
});
