import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { Database } from "../../../src/store/database.ts";
import { newDatabase, startCollector, useCollector } from "../../support/collector.ts";
import { agentSpan, chatSpan, log, newTraceId, runSpans, span } from "../../support/records.ts";

const HOUR = 3_600_000;
const TOP_OF_HOUR = Math.floor(Date.now() / HOUR - 2) * HOUR;
const POLLING = { timeout: 30_000, interval: 200 };

const collector = useCollector();
async function runsOf({ traceId }, columns, { close = false } = {}) {
  await collector.flush(close);
  return collector.sql(`SELECT ${columns} FROM runs WHERE trace_id = '${traceId}' ORDER BY run_id`);
}

async function mutate(statement) {
  const database = new Database(collector.address);
  await database.command(statement, {}, { mutations_sync: "1" }).finally(() => database.close());
}

/** Through a collector that remembers nothing of the trace, as none does by the time that content expires. */
async function sendThroughAnother(spans) {
  const other = await startCollector({ address: collector.address });
  await other.send(spans);
  await other.stop();
}

describe("closing", () => {
  it("happens by itself: soon after a root, and after the quiet period without one, even across a restart", async () => {
    const options = { address: newDatabase(), args: ["--quiet-period", "2s"] };
    const first = await startCollector(options);
    await first.send(runSpans().slice(0, 1));
    await first.stop();

    const second = await startCollector(options);
    await second.send(runSpans());
    await expect
      .poll(() => second.sql("SELECT has_root, ending FROM runs ORDER BY has_root"), POLLING)
      .toEqual([
        { has_root: false, ending: "abandoned" },
        { has_root: true, ending: "normal" },
      ]);
  });

  it("shows an open run's steps, and is undone by a late span", async () => {
    const [first, second, root] = runSpans();
    await collector.send([first]);
    expect(await runsOf(root, "ending, model_calls")).toEqual([{ ending: "open", model_calls: 1 }]);
    expect(await runsOf(root, "ending", { close: true })).toEqual([{ ending: "abandoned" }]);
    await collector.send([second]);
    expect(await runsOf(root, "ending, model_calls")).toEqual([{ ending: "open", model_calls: 2 }]);
    await collector.send([root]);
    expect(await runsOf(root, "ending, agent")).toEqual([{ ending: "normal", agent: "support" }]);
  });
});

describe("a late span leaves no stale row", () => {
  it("when it moves the run's start to an earlier hour", async () => {
    const root = agentSpan({ start: TOP_OF_HOUR - HOUR - 5, ms: 2 * HOUR });
    const call = (start) => chatSpan({ traceId: root.traceId, parent: root.spanId, start });
    for (const [record, calls] of [
      [call(TOP_OF_HOUR + 5), 1],
      [call(TOP_OF_HOUR - 5), 2],
      [root, 2],
    ]) {
      await collector.send([record]);
      expect(await runsOf(root, "model_calls")).toEqual([{ model_calls: calls }]);
    }
  });

  it("when it shows that the steps belong to runs of their own", async () => {
    const traceId = newTraceId();
    const jobs = ["job-1", "job-2"].map((id) => runSpans({ traceId, attributes: { "runlight.run.id": id } }));
    await collector.send(jobs.flatMap((spans) => spans.slice(0, -1)));
    expect(await runsOf({ traceId }, "run_id, model_calls")).toEqual([{ run_id: traceId, model_calls: 4 }]);
    await collector.send(jobs.map((spans) => spans.at(-1)));
    expect(await runsOf({ traceId }, "run_id, model_calls")).toEqual(
      ["job-1", "job-2"].map((run_id) => ({ run_id, model_calls: 2 })),
    );
  });
});

it("gives the same runs from two collectors, in any order and with repeats, as from one", async () => {
  const address = newDatabase();
  const pair = await Promise.all([startCollector({ address }), startCollector({ address })]);
  const records = Array.from({ length: 12 }, (_, i) => runSpans({ calls: 1 + i, start: TOP_OF_HOUR - 1000 })).flat();
  await collector.send(records);

  const shuffled = fc.shuffledSubarray([...records, ...records.slice(20)], { minLength: 2 * records.length - 20 });
  const [order] = fc.sample(shuffled, { seed: 3, numRuns: 1 });
  while (order.length > 0)
    await Promise.all(pair.map((each) => each.send(order.splice(0, 20)).then(() => each.flush(false))));

  await collector.flush(false);
  const params = { ids: records.map((record) => record.traceId) };
  for (const [columns, view, key] of [
    ["* EXCEPT (received_at, analysed_at)", "runs", "run_id"],
    ["*", "steps", "run_id, position"],
  ]) {
    const query = `SELECT ${columns} FROM ${view} WHERE trace_id IN {ids:Array(String)} ORDER BY ${key}`;
    const expected = await collector.sql(query, params);
    expect(expected).toHaveLength(view === "runs" ? 12 : records.length);
    expect(await pair[1].sql(query, params)).toEqual(expected);
  }
});

describe("a check or feedback from outside the trace", () => {
  const check = (run_id, fields) => collector.api("/api/v1/checks", { run_id, name: "ticket closed", ...fields });

  it("sets the verdict, and is replaced by the same name", async () => {
    const spans = runSpans();
    await collector.send(spans);
    const [{ duration_ms }] = await runsOf(spans[0], "duration_ms");
    const before = { status: "open", at: 1 };
    const reply = await check(spans[0].traceId, {
      before,
      after: { ...before, at: 2 },
      expected: { status: "closed" },
      ignore: ["at"],
    });
    expect(reply).toMatchObject({ passed: false, differences: [{ path: "status", kind: "missing_effect" }] });
    expect(await runsOf(spans[0], "verdict, failed, arraySort(labels) AS labels, duration_ms")).toEqual([
      { verdict: "fail", failed: true, labels: ["false_success", "missing_effect"], duration_ms },
    ]);
    await check(spans[0].traceId.toUpperCase(), { passed: true });
    expect(await runsOf(spans[0], "verdict, labels")).toEqual([{ verdict: "pass", labels: [] }]);
  });

  it("waits for a run that has not arrived, and goes to that run alone", async () => {
    const traceId = newTraceId();
    await check("early-1", { passed: false });
    await collector.api("/api/v1/feedback", { run_id: "early-1", rating: 0.25, fix_ms: 60_000 });
    await collector.flush(false);
    await collector.send(
      ["early-1", "early-2"].flatMap((id) => runSpans({ traceId, attributes: { "runlight.run.id": id } })),
    );
    expect(await runsOf({ traceId }, "verdict, rating, fix_ms")).toEqual([
      { verdict: "fail", rating: 0.25, fix_ms: 60_000 },
      { verdict: "unchecked", rating: null, fix_ms: null },
    ]);
    const filed = await collector.sql(
      "SELECT trace_id FROM spans WHERE attributes['runlight.target.run_id'] = 'early-1'",
    );
    expect(filed).toEqual([{ trace_id: traceId }, { trace_id: traceId }]);
  });

  it("is linked by whichever collector stores the run later", async () => {
    await check("stored elsewhere", { passed: false });
    const other = await startCollector({ address: collector.address });
    await Promise.all([collector.flush(false), other.flush(false)]);
    const spans = runSpans({ attributes: { "runlight.run.id": "stored elsewhere" } });
    await other.send(spans);
    await other.stop();
    expect(await runsOf(spans[0], "verdict")).toEqual([{ verdict: "fail" }]);
  });

  it("is found among thousands whose runs never come", async () => {
    const feedback = (id) =>
      span({
        attributes: { "runlight.kind": "feedback", "runlight.target.run_id": id, "runlight.feedback.rating": 1 },
      });
    const spans = runSpans();
    const last = { ...feedback(spans[0].traceId), spanId: "f".repeat(16) };
    await collector.send([...spans, last, ...Array.from({ length: 2100 }, () => feedback(newTraceId()))]);
    expect(await runsOf(spans[0], "rating")).toEqual([{ rating: 1 }]);
  });

  it("finds its run by a response id", async () => {
    const call = chatSpan({ attributes: { "gen_ai.response.id": "chatcmpl-1" } });
    const attributes = {
      "gen_ai.response.id": "chatcmpl-1",
      "gen_ai.evaluation.name": "relevance",
      "gen_ai.evaluation.score.label": "fail",
    };
    await collector.send([call, log({ eventName: "gen_ai.evaluation.result", attributes })]);
    expect(await runsOf(call, "verdict")).toEqual([{ verdict: "fail" }]);
  });

  it("counts once when it is sent again with its id", async () => {
    const spans = runSpans();
    await collector.send(spans);
    for (const id of ["first", "first", "second"]) {
      await collector.api("/api/v1/feedback", { run_id: spans[0].traceId, id, review_ms: 1000 });
      await collector.flush(false);
    }
    expect(await runsOf(spans[0], "review_ms")).toEqual([{ review_ms: 2000 }]);
  });

  it("holds nothing up by naming runs with huge ids", async () => {
    const stray = (i) =>
      span({
        attributes: { "runlight.kind": "check", "runlight.target.run_id": `${i}${"é'".repeat(i ? 400 : 70_000)}` },
      });
    const spans = runSpans();
    await collector.send([...Array.from({ length: 400 }, (_, i) => stray(i)), ...spans]);
    await check(spans[0].traceId, { passed: true });
    expect(await runsOf(spans[0], "verdict")).toEqual([{ verdict: "pass" }]);
  });

  it("does not rewrite a run that has lost a span to retention", async () => {
    const spans = runSpans();
    await collector.send(spans);
    await collector.flush(false);
    await mutate(`ALTER TABLE stored_records DELETE WHERE record_id = '${spans[0].spanId}'`);
    await check(spans[0].traceId, { passed: true });
    expect(await runsOf(spans[0], "model_calls")).toEqual([{ model_calls: 2 }]);
  });

  it("does not reopen a run that went quiet", async () => {
    const [call] = runSpans();
    await collector.send([call]);
    await collector.flush(true);
    await check(call.traceId, { passed: false });
    expect(await runsOf(call, "ending, verdict")).toEqual([{ ending: "abandoned", verdict: "fail" }]);
  });

  it.each([
    ["/api/v1/checks", { name: "x", passed: true }, /run_id/],
    ["/api/v1/checks", { run_id: "r", name: "x", before: {}, after: {} }, /either passed, or all of/],
    ["/api/v1/checks", { run_id: "r", name: "x", passed: "yes" }, /passed: must be true or false/],
    ["/api/v1/feedback", { run_id: "r", rating: 5 }, /rating: .*1/],
    ["/api/v1/feedback", { run_id: "r", reviewMs: 5 }, /reviewMs/],
  ])("is refused by %s as %j, with the cause", (path, body, cause) =>
    expect(collector.api(path, body)).rejects.toThrow(cause),
  );
});

it("reads again from what was sent when the stored observation is another reader's", async () => {
  const [first, second, root] = runSpans();
  await collector.send([first, second]);
  await collector.flush(false);
  await mutate(`ALTER TABLE stored_records UPDATE reader = 0, observation = '[]' WHERE trace_id = '${root.traceId}'`);
  await sendThroughAnother([root]);
  expect(await runsOf(root, "model_calls, input_tokens")).toEqual([{ model_calls: 2, input_tokens: 200 }]);
});

it("analyses a new run in a trace whose older one has lost its content, and leaves that one alone", async () => {
  const traceId = newTraceId();
  const [older, newer] = ["a-older", "b-newer"].map((id) =>
    runSpans({ traceId, attributes: { "runlight.run.id": id } }),
  );
  await collector.send(older);
  const [{ analysed_at }] = await runsOf({ traceId }, "analysed_at");
  await mutate(`ALTER TABLE stored_records UPDATE observation = '' WHERE trace_id = '${traceId}'`);
  await sendThroughAnother(newer);
  expect(await runsOf({ traceId }, "run_id, analysed_at")).toMatchObject([
    { run_id: "a-older", analysed_at },
    { run_id: "b-newer" },
  ]);
});

it("relabels a trace that has no run yet", async () => {
  const spans = runSpans({ start: Date.parse("2025-05-05T10:00:00Z") });
  await collector.send(spans);
  await collector.flush(false);
  await mutate(`ALTER TABLE stored_runs DELETE WHERE trace_id = '${spans[0].traceId}'`);
  expect(await collector.api("/api/v1/relabel", { from: "2025-05-05", to: "2025-05-05" })).toMatchObject({
    relabelled: 1,
    next: null,
  });
  expect(await runsOf(spans[0], "model_calls")).toEqual([{ model_calls: 2 }]);
});

it("analyses a run of 10,000 steps, and weighs a sampled one", async () => {
  const long = runSpans({ calls: 10_000, start: TOP_OF_HOUR });
  const sampled = chatSpan({ traceState: "ot=th:c" });
  await collector.send([...long, sampled, span({ traceId: sampled.traceId, parent: sampled.spanId })]);
  expect(await runsOf(long[0], "model_calls, input_tokens")).toEqual([
    { model_calls: 10_000, input_tokens: 1_000_000 },
  ]);
  expect(await runsOf(sampled, "sample_weight")).toEqual([{ sample_weight: 4 }]);
});
