import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { readTasks } from "../../cli/trials/task-file.ts";
import { Database } from "../../src/store/database.ts";
import { eraseExpiredReviews } from "../../src/store/reviews.ts";
import { Storage } from "../../src/store/storage.ts";
import { check, looping, model, runOf, tool } from "../reports/traffic.ts";
import { scratch, startCollector, useCollector } from "../support/collector.ts";

const env = { RUNLIGHT_ADMIN_KEYS: "admin", RUNLIGHT_WRITE_KEYS: "writer", RUNLIGHT_READ_KEYS: "reader" };
const collector = useCollector({ env, key: "admin" });
const as = (key) => ({ authorization: `Bearer ${key}` });

let database;
beforeAll(() => {
  database = new Database(collector.address);
});
afterAll(() => database.close());

const broken = (name) => tool(name, { error: "503 Service Unavailable" });
const idOf = (spans) => spans[0].traceId;
async function stored(...runs) {
  await collector.send(runs.flat());
  await collector.flush();
  return runs.map(idOf);
}
const review = (run_id, label, correct, more = {}) =>
  collector.api("/api/v1/reviews", { run_id, label, correct, ...more });
const undo = (finding) => collector.request(`/api/v1/reviews?${new URLSearchParams(finding)}`, { method: "DELETE" });
const detailOf = (id) => collector.get(`/api/v1/runs/${id}`);
/** Straight from the tables, where a row that was only hidden would show. */
const mentions = async (text) => {
  const count = async (table, column) =>
    (await database.rows(`SELECT 1 FROM ${table} WHERE position(toString(${column}), {text:String}) > 0`, { text }))
      .length;
  return (await count("stored_state", "value")) + (await count("stored_runs", "review_texts"));
};

describe("a review", () => {
  it("takes a wrong finding from its run and its problem at once, and an undo puts it back", async () => {
    const [id] = await stored(runOf({ agent: "undone", steps: looping("track") }));
    const before = await detailOf(id);
    const problems = () => collector.sql("SELECT runs FROM problems WHERE has(agents, 'undone')");
    expect([before.run.suspect, await problems()]).toEqual([true, [{ runs: 1 }]]);

    const comment = `It's polling: "<b>" \\ \ud83d`;
    const reply = await collector.post(
      "/api/v1/reviews",
      { run_id: id, label: "loop", correct: false, comment },
      as("writer"),
    );
    const cleared = { suspect: false, labels: [], first_cause: "", problem_id: "", problem_ids: [] };
    expect((await reply.json()).run).toMatchObject(cleared);
    expect(await problems()).toEqual([]);
    const marked = {
      correct: false,
      comment: comment.toWellFormed(),
      reviewed_by: expect.stringMatching(/^write key/),
    };
    const { step_id, message, evidence } = before.findings[0];
    expect(await detailOf(id)).toMatchObject({
      run: cleared,
      findings: [],
      dismissed_findings: [{ label: "loop", step_id, message, evidence, review: marked }],
    });
    expect(await collector.sql("SELECT * FROM reviews WHERE agent = 'undone'")).toMatchObject([
      { run_id: id, label: "loop", step_id, step_kind: expect.stringMatching(/\w/), ...marked },
    ]);

    expect((await review(id, "loop", false)).reviews).toMatchObject([{ comment: marked.comment }]);
    expect((await review(id, "loop", true)).run.suspect).toBe(true);
    expect((await detailOf(id)).findings).toMatchObject([{ review: { correct: true, comment: "" } }]);
    await review(id, "loop", false);
    expect((await (await undo({ run_id: id, label: "loop" })).json()).reviews).toEqual([]);
    expect((await detailOf(id)).findings).toEqual(before.findings);
    expect(await problems()).toEqual([{ runs: 1 }]);
  });

  it("holds after a late span that moves the finding, after relabel, and in a collector that starts later", async () => {
    const [root, first, second, ...rest] = runOf({ steps: [...looping("track"), ...looping("track")] });
    const [id] = await stored([root, ...rest]);
    const [{ step_id: before }] = (await review(id, "loop", false)).reviews;
    await stored([first, second]);
    const moved = await detailOf(id);
    expect([moved.run.suspect, moved.dismissed_findings[0].step_id === before]).toEqual([false, false]);

    const later = await startCollector({ address: collector.address });
    expect((await later.api("/api/v1/relabel", { from: "1h" })).relabelled).toBeGreaterThan(0);
    await later.stop("SIGKILL");
    expect((await detailOf(id)).run).toMatchObject({ suspect: false, step_count: 25 });
    expect((await (await undo({ run_id: id, label: "loop" })).json()).run.suspect).toBe(true);
  });

  it("covers one step if it names one, and otherwise all with the label", async () => {
    const spans = runOf({ steps: [broken("a"), broken("b"), broken("c"), model()] });
    const [id] = await stored(spans);
    expect((await review(id, "tool_error", false, { step_id: spans[2].spanId })).reviews).toMatchObject([
      { step_name: "b" },
    ]);
    expect((await review(id.slice(0, 10), "tool_error", true)).reviews.map(({ correct }) => correct)).toEqual([
      true,
      true,
      true,
    ]);
  });

  it("is refused with its reason, and then changes nothing", async () => {
    const [id] = await stored(runOf({ steps: looping("refused") }));
    const wrong = { run_id: id, label: "loop", correct: false };
    for (const [change, key, status, message] of [
      [{}, "reader", 403, /write key/],
      [{ run_id: "nothing" }, "writer", 404, /no run has the id/],
      [{ label: "lop" }, "writer", 404, /Its labels are loop/],
      [{ step_id: "s" }, "writer", 404, /on other steps than "s"/],
      [{ correct: "no" }, "writer", 400, /correct/],
      [{ comment: "x".repeat(2001) }, "writer", 400, /comment/],
    ]) {
      const reply = await collector.post("/api/v1/reviews", { ...wrong, ...change }, as(key));
      expect([reply.status, (await reply.json()).message]).toEqual([status, expect.stringMatching(message)]);
    }
    expect((await detailOf(id)).findings).toMatchObject([{ review: null }]);
  });

  it("is erased with its run, and not with another run of its trace", async () => {
    const runs = ["first", "second"].map((name) => runOf({ steps: looping(name) }));
    for (const [index, spans] of runs.entries()) {
      for (const span of spans) span.traceId = idOf(runs[0]);
      spans[0].attributes.set("runlight.run.id", `shared-${index}`);
    }
    const [, , alone] = await stored(...runs, runOf({ user: "u-1", steps: looping("third") }));
    for (const id of ["shared-0", "shared-1", alone]) await review(id, "loop", false, { comment: `about ${id}` });

    await collector.api("/api/v1/delete", { run: "shared-0" });
    await collector.api("/api/v1/delete", { user: "u-1" });
    expect([await mentions("about shared-0"), await mentions(`about ${alone}`)]).toEqual([0, 0]);
    expect((await detailOf("shared-1")).dismissed_findings).toMatchObject([{ review: { comment: "about shared-1" } }]);
  });

  it("stays on a run whose spans have expired, where it can no longer change", async () => {
    const [old, recent] = await stored(runOf({ steps: looping("old") }), runOf({ steps: [broken("new")] }));
    await review(old, "loop", false);
    await review(recent, "tool_error", true);
    await database.command(`ALTER TABLE stored_records DELETE WHERE trace_id = '${old}'`, {}, { mutations_sync: "1" });
    await expect(review(old, "loop", true)).rejects.toThrow(/^400.*has expired/);

    const { address } = collector;
    const storage = new Storage({ writers: [address], reader: address, cluster: null, retention: {} });
    await eraseExpiredReviews(storage).finally(() => storage.close());
    const keys = (await database.rows("SELECT key FROM stored_state WHERE kind = 'review'"))
      .map(({ key }) => key)
      .join();
    expect([keys.includes(old), keys.includes(recent)]).toEqual([false, true]);
    expect((await detailOf(old)).dismissed_findings).toHaveLength(1);
  });
});

describe("the queue and the labels", () => {
  const queue = async (query) => (await collector.get(`/api/v1/reviews/queue?${new URLSearchParams(query)}`)).findings;
  const fixedIds = (spans, number) => {
    const ids = new Map(spans.map(({ spanId }, index) => [spanId, String(index + 1).padStart(16, "0")]));
    const traceId = String(number).padStart(32, "0");
    return spans.map((span) => ({
      ...span,
      traceId,
      spanId: ids.get(span.spanId),
      parentSpanId: ids.get(span.parentSpanId) ?? "",
    }));
  };
  const many = (count, first, fields) => Array.from({ length: count }, (_, i) => fixedIds(runOf(fields), first + i));

  beforeAll(() =>
    stored(
      ...many(30, 100, { agent: "mixed", steps: [broken("a"), model()] }),
      ...many(4, 200, { agent: "mixed", steps: looping("b") }),
      ...many(100, 300, { agent: "weighted", steps: [broken("whole"), model()] }),
      ...many(100, 500, { agent: "weighted", weight: 4, steps: [broken("sampled"), model()] }),
    ),
  );

  it("draws a rare label as often as a common one, and each finding once", async () => {
    const drawn = await queue({ agent: "mixed", limit: 100 });
    expect(drawn.slice(0, 8).filter(({ label }) => label === "loop")).toHaveLength(4);
    expect(new Set(drawn.map(({ run_id }) => run_id)).size).toBe(34);
  });

  it("draws a finding as often as the traffic that it stands for, whatever its place in the table", async () => {
    const draws = await Promise.all([..."abcdefgh"].map((seed) => queue({ agent: "weighted", limit: 25, seed })));
    const ids = draws.flat().map(({ run_id }) => Number(run_id));
    const share = (test) => ids.filter(test).length / ids.length;
    expect(share((id) => id >= 500)).toSatisfy((value) => value > 0.68 && value < 0.88);
    expect(share((id) => id % 100 < 50)).toSatisfy((value) => value > 0.38 && value < 0.62);
    expect(await queue({ agent: "weighted", limit: 25, seed: "a" })).toEqual(draws[0]);
  });

  it("counts the reviews into the label's precision, and then prefers the other labels", async () => {
    const loops = await queue({ agent: "mixed", label: "loop", limit: 3 });
    for (const [index, { run_id, step_id }] of loops.entries()) await review(run_id, "loop", index > 0, { step_id });

    const { labels } = await collector.get("/api/v1/labels?agent=mixed");
    expect(labels.slice(0, 2)).toMatchObject([
      { label: "tool_error", findings: 30, reviewed: 0, precision: null, interval: null },
      { label: "loop", findings: 4, reviewed: 3, right: 2, interval: [expect.closeTo(0.208), expect.closeTo(0.939)] },
    ]);
    expect(labels.find(({ label }) => label === "step_limit")).toMatchObject({
      findings: 0,
      published: { method: "source-labelled", precision: expect.any(Number) },
    });
    const next = await queue({ agent: "mixed", limit: 100 });
    expect(next.slice(0, 3).map(({ label }) => label)).toEqual(["tool_error", "tool_error", "tool_error"]);
    expect(next.filter(({ label }) => label === "loop")).toHaveLength(1);
    expect((await collector.get("/api/v1/reviews?agent=mixed&correct=false")).total).toBe(1);
    expect((await collector.cli("labels", "--agent", "mixed")).stdout).toMatch(/loop +4 +3 +67% +21% to 94%/);
  });
});

it("exports reviewed runs as transcripts that import and trials read", async () => {
  const [checked, unchecked, silent] = await stored(
    runOf({ agent: "exported", steps: [...looping("find"), check(false)] }),
    runOf({ agent: "exported", steps: looping("find") }),
    runOf({ agent: "exported", steps: [broken("find")] }),
  );
  await review(checked, "loop", true);
  await review(silent, "tool_error", true);
  const marked = await collector.cli("review", unchecked, "loop", "--wrong", "--comment", "It polls.");
  expect(marked.stdout).toMatch(/^Marked loop wrong\./);
  expect((await collector.cli("show", unchecked)).stdout).toMatch(
    /loop \(error, marked wrong by admin key.*\n.*It polls/,
  );

  const file = join(scratch(), "reviewed.jsonl");
  const { stdout, stderr } = await collector.cli("reviews", "--agent", "exported", "--export", file);
  expect([stdout, stderr]).toEqual([expect.stringContaining("2 reviewed runs"), expect.stringContaining("left out 1")]);
  const lines = readFileSync(file, "utf8")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(Object.fromEntries(lines.map(({ id, truth }) => [id, truth]))).toEqual({
    [checked]: { success: false, labels: { loop: true } },
    [unchecked]: { labels: { loop: false } },
  });
  expect(await readTasks(file)).toHaveLength(2);

  const paged = [];
  for (let after = ""; after !== null; ) {
    const page = await collector.get(`/api/v1/reviews/export?agent=exported&limit=1&after=${after}`);
    paged.push(...page.transcripts);
    after = page.next;
  }
  expect(paged).toEqual(lines);

  expect((await collector.cli("import", file)).code).toBe(0);
  expect(
    await collector.sql("SELECT external_id, tool_calls, failed FROM runs WHERE source = 'import' ORDER BY failed"),
  ).toEqual([
    { external_id: unchecked, tool_calls: 6, failed: false },
    { external_id: checked, tool_calls: 6, failed: true },
  ]);
});
