import { afterAll, beforeAll, expect, it } from "vitest";
import { Database } from "../../src/store/database.ts";
import { codex, codexCall, geminiCli } from "../dialects/written-cases.ts";
import { newDatabase, useCollector } from "../support/collector.ts";
import { agentSpan, chatSpan, newSpanId } from "../support/records.ts";

const address = newDatabase();
const [one, other] = [useCollector({ address }), useCollector({ address })];
let database: Database;
beforeAll(() => {
  database = new Database(address);
});
afterAll(() => database.close());

const START = Date.now() - 3 * 3_600_000;

/** An agent with one model call, `minutes` after `START`. */
function part(service, minutes, attributes = {}, call = {}) {
  const start = START + minutes * 60_000;
  const agent = agentSpan({ service, start, ms: 1000, attributes });
  return [
    agent,
    chatSpan({ service, traceId: agent.traceId, parent: agent.spanId, start: start + 10, attributes: call }),
  ];
}

const WAITING = { "runlight.run.ending": "waiting" };
const runsOf = (service) =>
  one.sql(
    "SELECT run_id, ending, model_calls, linked_trace_ids FROM runs WHERE service = {service:String} ORDER BY started_at",
    { service },
  );

async function deliver(collector, records) {
  await collector.send(records);
  await collector.flush();
}

it("counts once a call that an application and a proxy send to different collectors, in either order", async () => {
  const exchange = (service) => {
    const response = { "gen_ai.response.id": `chatcmpl-${newSpanId()}` };
    const proxy = chatSpan({
      service,
      scope: "litellm",
      start: START + 20,
      ms: 50,
      attributes: { ...response, "http.route": "/chat/completions" },
    });
    return { app: part(service, 0, {}, { ...response, "gen_ai.request.model": "smart" }), proxy };
  };
  const [first, second] = [exchange("app-first"), exchange("proxy-first")];
  await deliver(one, [...first.app, second.proxy]);
  await deliver(other, [first.proxy, ...second.app]);

  for (const [service, { app, proxy }] of Object.entries({ "app-first": first, "proxy-first": second })) {
    expect(await runsOf(service)).toEqual([
      { run_id: app[0].traceId, ending: "normal", model_calls: 1, linked_trace_ids: [proxy.traceId] },
    ]);
    const { run } = await one.get(`/api/v1/runs/${proxy.traceId}`);
    expect([run.run_id, run.cost_usd > 0]).toEqual([app[0].traceId, true]);
  }
});

it("keeps the review of a part that is joined later, and lets another collector undo it", async () => {
  const thread = { "gen_ai.conversation.id": "thread-reviewed" };
  const paused = part("reviewed", 0, { ...thread, ...WAITING });
  const resumed = part("reviewed", 10, thread, { "gen_ai.response.finish_reasons": ["length"] });
  const finding = { run_id: resumed[0].traceId, label: "truncated_output" };
  await deliver(one, resumed);
  await one.api("/api/v1/reviews", { ...finding, correct: false });
  await deliver(other, paused);
  expect(await one.get(`/api/v1/runs/${finding.run_id}`)).toMatchObject({
    run: { run_id: paused[0].traceId, labels: [] },
    dismissed_findings: [{ label: finding.label }],
  });
  const undone = await other.request(`/api/v1/reviews?${new URLSearchParams(finding)}`, { method: "DELETE" });
  expect((await undone.json()).run.labels).toEqual([finding.label]);
});

it("gives a pause its real resumption, although a later turn arrived first", async () => {
  const thread = { "gen_ai.conversation.id": "thread-1" };
  const [paused, resumed, later] = [
    part("turns", 0, { ...thread, ...WAITING }),
    part("turns", 10, thread),
    part("turns", 20, thread),
  ];
  await deliver(one, later);
  await deliver(other, paused);
  await deliver(one, resumed);
  expect(await runsOf("turns")).toEqual([
    { run_id: paused[0].traceId, ending: "normal", model_calls: 2, linked_trace_ids: [resumed[0].traceId] },
    { run_id: later[0].traceId, ending: "normal", model_calls: 1, linked_trace_ids: [] },
  ]);

  await one.api("/api/v1/feedback", { run_id: resumed[0].traceId, rating: 1 });
  await one.flush();
  expect((await one.get(`/api/v1/runs/${paused[0].traceId}`)).run).toMatchObject({ rating: 1, model_calls: 2 });
});

it("shows, exports and deletes both traces of a run with one id", async () => {
  const id = { "runlight.run.id": "ticket-7" };
  const said = (content) => ({ "gen_ai.output.messages": [{ role: "assistant", parts: [{ type: "text", content }] }] });
  const spans = [...part("ticket", 0, { ...id, ...WAITING }, said("May I?")), ...part("ticket", 10, id, said("Done."))];
  await deliver(one, spans);

  const { run, steps } = await one.get("/api/v1/runs/ticket-7");
  expect(run).toMatchObject({ ending: "normal", waiting_ms: 599_000 });
  expect(JSON.stringify(steps.map(({ content }) => content))).toMatch(/May I\?.*Done\./);
  expect((await one.get("/api/v1/runs/ticket-7/export")).requests).toHaveLength(4);

  await one.api("/api/v1/delete", { run: "ticket-7" });
  expect(await one.sql("SELECT span_id FROM spans WHERE service = 'ticket'")).toEqual([]);
  const late = chatSpan({
    service: "ticket",
    traceId: spans[2].traceId,
    parent: spans[2].spanId,
    start: START + 600_500,
  });
  await deliver(one, [late]);
  expect(await runsOf("ticket")).toEqual([]);
});

const rowsOnDisk = async (table, records) =>
  database.rows(`SELECT trace_id FROM ${table} WHERE trace_id IN {ids:Array(String)}`, {
    ids: records.map(({ traceId }) => traceId),
  });

it("leaves no row of a joined run whose user is named only in its second trace", async () => {
  const thread = { "gen_ai.conversation.id": "thread-2", "user.id": "u-17" };
  const spans = [
    ...part("erased", 0, { ...thread, ...WAITING }),
    ...part("erased", 10, { ...thread, "enduser.id": "ann" }),
  ];
  await deliver(one, spans);
  expect(await one.api("/api/v1/delete", { user: "ann" })).toEqual({ runs: 1, traces: 2 });
  expect([await rowsOnDisk("stored_runs", spans), await rowsOnDisk("stored_records", spans)]).toEqual([[], []]);
});

it("keeps a joined run when a user who only resumed it is deleted", async () => {
  const id = { "runlight.run.id": "ticket-8" };
  const spans = [
    ...part("resumer", 0, { ...id, ...WAITING, "user.id": "owner" }),
    ...part("resumer", 10, { ...id, "user.id": "boss" }),
  ];
  await deliver(one, spans);
  expect(await one.api("/api/v1/delete", { user: "boss" })).toEqual({ runs: 0, traces: 1 });
  const left = await one.sql("SELECT span_id FROM spans WHERE service = 'resumer'");
  expect(left.map(({ span_id }) => span_id).sort()).toEqual([0, 1, 3].map((index) => spans[index].spanId).sort());
});

it("links a pause that nobody resumed with only the first turns after it", async () => {
  const thread = { "gen_ai.conversation.id": "thread-3" };
  const paused = part("abandoned", 0, { ...thread, ...WAITING, "runlight.task.id": "other" });
  const turns = [1, 2, 3, 4, 5].map((minutes) => part("abandoned", minutes, thread));
  await deliver(one, [paused, ...turns.slice(0, 4)].flat());
  await deliver(one, turns[4]);
  expect(await rowsOnDisk("stored_records", turns[4])).toHaveLength(2);
});

it("stores what Pipecat's user said as content", async () => {
  await deliver(one, [chatSpan({ scope: "pipecat", attributes: { transcript: "Hello" } })]);
  const query = "SELECT mapKeys(content) AS keys FROM stored_records WHERE scope_name = 'pipecat'";
  expect(await database.rows(query)).toEqual([{ keys: ["transcript"] }]);
});

it("keeps two finished runs with one id apart, and leads from each to the other", async () => {
  const id = { "runlight.run.id": "nightly" };
  const [first, second] = [part("nightly", 0, id), part("nightly", 10, id)];
  await deliver(one, [...first, ...second]);
  const newest = await one.get("/api/v1/runs/nightly");
  expect([newest.run.trace_id, newest.same_id_traces]).toEqual([second[0].traceId, [first[0].traceId]]);
  expect((await one.get(`/api/v1/runs/${first[0].traceId}`)).same_id_traces).toEqual([second[0].traceId]);
});

it("relabels the log events that the last release stored under no trace or under several", async () => {
  const gemini = geminiCli([
    [0, "gemini_cli.user_prompt", {}],
    [10, "gemini_cli.api_request", {}],
    [100, "gemini_cli.api_response", { duration_ms: 90, input_token_count: 10, output_token_count: 1 }],
  ]);
  await deliver(one, [...codex([[0, "codex.user_prompt", {}], ...codexCall(30)]), ...gemini]);
  const query = `SELECT agent, model_calls, input_tokens FROM runs WHERE hasAny(dialects, ['codex', 'gemini-cli']) ORDER BY agent`;
  const right = await one.sql(query);
  expect(right).toEqual([
    { agent: "codex", model_calls: 1, input_tokens: 1500 },
    { agent: "gemini-cli", model_calls: 1, input_tokens: 10 },
  ]);

  // That release gave Codex's events neither a trace nor an observation, and kept the trace id of Gemini's requests.
  const name = "concat(name, attributes['event.name'])";
  const [isCodex, isRequest] = [`startsWith(${name}, 'codex.')`, `startsWith(${name}, 'gemini_cli.api_request')`];
  const ownTrace = "7".repeat(32);
  const sync = { mutations_sync: "1" };
  await database.command(
    `CREATE TABLE earlier ENGINE = Memory AS SELECT * FROM stored_records WHERE ${isCodex} OR ${isRequest}`,
  );
  await database.command(`ALTER TABLE stored_records DELETE WHERE ${isCodex} OR ${isRequest}`, {}, sync);
  await database.command(
    `INSERT INTO stored_records SELECT * REPLACE (
       if(${isCodex}, '', '${ownTrace}') AS trace_id, if(${isCodex}, '', '{}') AS observation, 1 AS reader) FROM earlier`,
  );
  await database.command(
    `INSERT INTO stored_runs SELECT * REPLACE ('${ownTrace}' AS trace_id, '${ownTrace}' AS run_id)
     FROM (SELECT * FROM stored_runs FINAL WHERE agent = 'gemini-cli')`,
  );
  await database.command("ALTER TABLE stored_runs DELETE WHERE agent = 'codex'", {}, sync);
  expect((await one.sql(query)).map(({ agent }) => agent)).toEqual(["gemini-cli", "gemini-cli"]);

  for (let round = 0; round < 2; round++) {
    expect(await one.api("/api/v1/relabel", { from: "2020-01-01" })).toMatchObject({ expired: 0, faulty: 0 });
    expect(await one.sql(query)).toEqual(right);
    expect(await one.sql("SELECT count() AS n FROM logs")).toEqual([{ n: 8 }]);
  }
});

it("goes on analysing a trace that is linked with one whose content has expired", async () => {
  const thread = { "gen_ai.conversation.id": "thread-4" };
  const [paused, [root, call]] = [part("expired", 0, { ...thread, ...WAITING }), part("expired", 10, thread)];
  await deliver(one, paused);
  await database.command(
    "ALTER TABLE stored_records UPDATE observation = '' WHERE trace_id = {id:String}",
    { id: paused[0].traceId },
    { mutations_sync: "1" },
  );
  await deliver(one, [root]);
  await deliver(one, [call]);
  expect(await runsOf("expired")).toMatchObject([
    { ending: "waiting", model_calls: 1 },
    { ending: "normal", model_calls: 1 },
  ]);
});
