import { describe, expect, it } from "vitest";
import { Database } from "../../src/store/database.ts";
import { newDatabase, startCollector, useCollector } from "../support/collector.ts";
import { chatSpan, log, newTraceId, runSpans, span } from "../support/records.ts";

const prompt = (content) => ({ "gen_ai.input.messages": [{ role: "user", parts: [{ type: "text", content }] }] });
const refused = (text) => chatSpan({ error: `429 Rate limit reached for ${text}`, attributes: prompt(text) });

/** Makes a trace look as if it had arrived some days ago, and lets retention act. */
async function age(address, traceId, days) {
  const database = new Database(address);
  const sync = { mutations_sync: "1" };
  for (const table of ["stored_records", "stored_runs"]) {
    // By default, hours pass between one merge for retention and the next.
    await database.command(`ALTER TABLE ${table} MODIFY SETTING merge_with_ttl_timeout = 0`);
    const ofTrace = `trace_id = '${traceId}'`;
    await database.command(
      `CREATE OR REPLACE TABLE moved ENGINE = Memory AS SELECT * FROM ${table} FINAL WHERE ${ofTrace}`,
    );
    await database.command(`ALTER TABLE ${table} DELETE WHERE ${ofTrace}`, {}, sync);
    await database.command(
      `INSERT INTO ${table} SELECT * REPLACE (received_at - INTERVAL ${days} DAY AS received_at) FROM moved`,
    );
  }
  await database.close();
}

it("keeps content, spans and runs each for their own time, and relabels only what is still whole", async () => {
  const address = newDatabase();
  const retention = { content_days: 2, spans_days: 10, runs_days: 20 };
  const before = await startCollector({ address, config: { retention } });
  const ages = [0, 3, 12, 25];
  const calls = ages.map((days) => ({ ...refused("private words"), name: String(days) }));
  for (const { attributes } of calls) attributes.set("gen_ai.prompt", "private words ".repeat(200));
  // Retention counts from arrival, so a span from long ago stays.
  const history = chatSpan({ start: Date.parse("2024-08-01") });
  await before.send([...calls, history]);
  await before.stop();

  // The retention is not named again, and stays.
  const config = { prices: [{ model: "gpt-4o", input: 1000, output: 0 }] };
  const collector = await startCollector({ address, config });
  await collector.flush();
  for (const [i, days] of ages.entries()) await age(address, calls[i].traceId, days);

  const left = async (view, { traceId }) => {
    const rows = await collector.sql(`SELECT * FROM ${view} WHERE trace_id = '${traceId}'`);
    return rows.length === 0 ? "gone" : JSON.stringify(rows).includes("private words") ? "whole" : "no content";
  };
  const states = (view) => Promise.all(calls.map((call) => left(view, call)));
  // ClickHouse applies retention in the background.
  const settled = (view) => expect.poll(() => states(view), { timeout: 40_000, interval: 500 });
  await settled("spans").toEqual(["whole", "no content", "gone", "gone"]);
  await settled("stored_records").toEqual(["whole", "no content", "gone", "gone"]);
  await settled("stored_runs").toEqual(["whole", "no content", "no content", "gone"]);
  expect(await collector.get("/api/v1/runs?text=private+words")).toMatchObject({ total: 1, coverage: { expired: 2 } });
  await settled("steps").toEqual(["whole", "no content", "no content", "gone"]);
  expect((await states("findings")).slice(1)).toEqual(["no content", "no content", "gone"]);
  expect((await collector.get(`/api/v1/runs/${calls[2].traceId}`)).steps).toMatchObject([
    { error_class: "rate_limit", content: null },
  ]);

  const { code, stdout } = await collector.cli("relabel", "--from", "2024-01-01", "--zone", "UTC");
  expect([code, stdout]).toEqual([
    0,
    expect.stringMatching(
      /^Relabelled 2 runs from 2024-01-01 00:00:00 .*\(UTC\)\.\nSkipped 2 runs whose content has expired/,
    ),
  ]);
  expect(await collector.sql(`SELECT cost_usd FROM runs WHERE trace_id = '${history.traceId}'`)).toEqual([
    { cost_usd: expect.closeTo(0.1) },
  ]);
  expect(await collector.sql("SELECT countIf(has(labels, 'capacity_error')) AS n FROM runs")).toEqual([{ n: 3 }]);
});

describe("runlight delete", () => {
  const collector = useCollector();
  /** Straight from the tables, where a row that was only hidden would show. */
  const mentions = async (text) => {
    const rows = await Promise.all(
      ["stored_records", "stored_runs"].map((table) => collector.sql(`SELECT * FROM ${table}`)),
    );
    return JSON.stringify(rows).includes(text);
  };

  it("erases a user's runs, requests and logs, even from a trace that others share", async () => {
    const traceId = newTraceId();
    const job = (user) => {
      const spans = runSpans({ traceId, attributes: { "runlight.run.id": `job-of-${user}`, "user.id": user } });
      return [...spans, chatSpan({ traceId, parent: spans.at(-1).spanId, attributes: prompt(`words of ${user}`) })];
    };
    const request = span({ attributes: { "enduser.id": "user-1" } });
    await collector.send([
      ...job("user-1"),
      ...job("user-2"),
      ...runSpans({ attributes: { "user.id": "user-1" } }),
      request,
      span({ traceId: request.traceId, parent: request.spanId, name: "query for user-1" }),
      log({ body: "signed in", attributes: { "user.id": "user-1" } }),
    ]);
    await collector.api("/api/v1/feedback", { run_id: "job-of-user-1", comment: "slow" });

    expect((await collector.cli("delete", "--user", "user-1", "--dry-run")).stdout).toBe(
      "Would erase 2 runs from 4 traces.\n",
    );
    expect(await mentions("user-1")).toBe(true);
    expect((await collector.cli("delete", "--user", "user-1")).stdout).toBe("Erased 2 runs from 4 traces.\n");
    expect([await mentions("user-1"), await mentions("words of user-2")]).toEqual([false, true]);
    expect(await collector.sql("SELECT run_id, model_calls FROM runs")).toEqual([
      { run_id: "job-of-user-2", model_calls: 3 },
    ]);
  });

  it("erases by an address all that is stored under the id beside it", async () => {
    const spans = runSpans({ attributes: { "user.id": "user-3", "user.email": "three@example.com" } });
    await collector.send([
      ...spans,
      chatSpan({ traceId: spans[0].traceId, parent: spans.at(-1).spanId, attributes: prompt("third words") }),
    ]);
    expect(await collector.api("/api/v1/delete", { user: "three@example.com" })).toEqual({ runs: 1, traces: 1 });
    expect([await mentions("third words"), await mentions("user-3")]).toEqual([false, false]);
  });

  it("erases one turn of a coding agent's conversation, and no other", async () => {
    const turn = (text, time) =>
      [
        { "event.name": "codex.user_prompt", prompt: text },
        { "event.name": "codex.sse_event", "event.kind": "response.completed", input_token_count: 5 },
      ].map((attributes, i) =>
        log({ time: time + i, attributes: { ...attributes, "conversation.id": "talk", model: "gpt-5" } }),
      );
    const now = Date.now();
    await collector.send([
      ...turn("opening words", now - 9000),
      ...turn("middle words", now - 6000),
      ...turn("closing words", now - 3000),
    ]);
    await collector.flush();
    const turns = () => collector.sql("SELECT run_id FROM runs WHERE conversation_id = 'talk' ORDER BY started_at");
    const [first, middle, last] = await turns();
    await collector.api("/api/v1/delete", { run: middle.run_id });
    expect(await Promise.all(["opening", "middle", "closing"].map((word) => mentions(`${word} words`)))).toEqual([
      true,
      false,
      true,
    ]);
    expect(await turns()).toEqual([first, last]);
  });

  it("erases one run, and says when there is none", async () => {
    const call = refused("words to forget");
    await collector.send([call]);
    expect(await collector.api("/api/v1/delete", { run: call.traceId })).toEqual({ runs: 1, traces: 1 });
    expect(await mentions("words to forget")).toBe(false);
    expect(await collector.cli("delete", "--run", call.traceId)).toMatchObject({
      code: 1,
      stdout: "No run has that id.\n",
    });
  });
});
