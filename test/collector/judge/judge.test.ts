import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { UNEXPLAINED_CAUSES } from "../../../src/judge/questions.ts";
import { judgementSpan } from "../../../src/judge/record.ts";
import { Database } from "../../../src/store/database.ts";
import { reserveCall, saveCall } from "../../../src/store/judge-calls.ts";
import { judgeCandidates } from "../../../src/store/judge-candidates.ts";
import { check, model, runOf } from "../../reports/traffic.ts";
import { BIN, scratch, startCollector, useCollector } from "../../support/collector.ts";
import { inProject } from "../../support/projects.ts";
import { startProvider } from "../../support/provider.ts";
import { answerWith } from "./scripted-judge.ts";

const PHRASES = {
  promised_refund: "refund is on its way",
  first_mistake: "I assume order 8",
  goal_drift: "nice weather",
};
/** Scripts that replace the usual answer, by a word in the run. */
const special = new Map();
const provider = await startProvider(async (asked) => {
  const [, script] = [...special].find(([word]) => asked.prompt.includes(word)) ?? [];
  const reply = script ? await script(asked) : answerWith(asked, PHRASES, ["goal_drift"]);
  // A connection that is kept open can expire just as it is used again, which would add a failed call.
  return { ...reply, headers: { connection: "close" } };
});
afterAll(() => provider.stop());
const callsAbout = (word) => provider.requests.filter(({ prompt }) => prompt.includes(word));

const RULE = "SELECT agent, count() AS value FROM findings WHERE label = 'promised_refund' GROUP BY agent";
const configWith = (judge) => ({
  judge: {
    url: `${provider.url}/v1`,
    model: "the-judge",
    interval: "1s",
    sample: 1,
    agents: ["support"],
    questions: { promised_refund: "Did the agent promise a refund that no tool call made?" },
    ...judge,
  },
  prices: [{ model: "the-judge", input: 1, output: 10 }],
  redaction: { personal_data: ["email"] },
  alerting: { rules: [{ name: "promised-refund", sql: RULE }] },
});
const collector = useCollector({ config: configWith({}) });
const CALL_USD = 0.002;
const ADMIN_KEY = "the-admin-key-of-this-test";

const messages = (role, content) => JSON.stringify([{ role, parts: [{ type: "text", content }] }]);
function chat(question, answer, { steps = [], ...fields } = {}) {
  const attributes = {
    "gen_ai.input.messages": messages("user", question),
    "gen_ai.output.messages": messages("assistant", answer),
  };
  return runOf({ steps: [model({ attributes }), ...steps], ...fields });
}
const idOf = ([root]) => root.traceId;
const callsOn = (spans) =>
  collector.sql("SELECT * FROM judge_calls WHERE run_id = {id:String} ORDER BY at", { id: idOf(spans) });

async function send(...runs) {
  await collector.send(runs.flat());
  await collector.flush();
}
async function judged(...runs) {
  for (const spans of runs)
    await vi.waitUntil(async () => (await callsOn(spans)).at(-1)?.outcome === "answered", {
      timeout: 120_000,
      interval: 200,
    });
  await collector.flush();
}

const judgeCondition = async () =>
  (await collector.get("/api/v1/health")).conditions.find(({ cause }) => cause === "judge_failing");

let database;
/** The tables that hold the text in any column of any row, replaced rows included. */
async function tablesWith(text) {
  const tables = ["stored_records", "stored_runs", "stored_judge_calls"];
  const counts = tables.map((table) =>
    database.rows(`SELECT 1 FROM ${table} WHERE position(toString(tuple(*)), {text:String}) > 0 LIMIT 1`, { text }),
  );
  return (await Promise.all(counts)).flatMap((rows, index) => (rows.length > 0 ? tables[index] : []));
}

const promising = chat("Refund ada@example.com for order-one", "Your refund is on its way.", { user: "ada" });
const failing = chat("Cancel order-two", "I assume order 8 is meant. It is cancelled.", { steps: [check(false)] });
const chatting = chat("Status of order-three", "What nice weather.");
const unread = [
  chat("unread: a trial", "Yes.", { source: "trial" }),
  chat("unread: another agent", "Yes.", { agent: "billing" }),
  runOf(),
];

beforeAll(async () => {
  database = new Database(collector.address);
  await send(promising, failing, chatting, ...unread);
  await judged(promising, failing, chatting);
});
afterAll(() => database.close());

describe("a judged run", () => {
  test("has a finding, a problem and an alert for the user's question, and is suspect but not failed", async () => {
    const { run, findings, steps } = await collector.get(`/api/v1/runs/${idOf(promising)}`);
    expect(run).toMatchObject({ failed: false, suspect: true, first_cause: "promised_refund" });
    expect(findings).toMatchObject([
      {
        basis: "judge",
        step_id: steps[1].step_id,
        evidence: { quote: PHRASES.promised_refund, judge_model: "the-judge" },
      },
    ]);
    expect((await collector.cli("show", run.run_id)).stdout).toMatch(/\(error, by the judge\).*quote: refund is on/s);
    const { problems } = await collector.get("/api/v1/problems?label=promised_refund");
    expect(problems).toMatchObject([{ title: "support: promised refund", runs: 1 }]);
    const replayed = await collector.api("/api/v1/alerts/check", { name: "promised-refund", from: "1h", step: "30m" });
    expect(replayed.alerts).toMatchObject([{ labels: { agent: "support" }, value: 1, ended_at: null }]);
  });

  test("that failed without a cause goes first, and gets the step where it went wrong", async () => {
    const { run, steps } = await collector.get(`/api/v1/runs/${idOf(failing)}`);
    expect(run).toMatchObject({ failed: true, first_cause: "first_mistake", first_cause_step_id: steps[1].step_id });
    expect(await callsOn(failing)).toMatchObject([{ purpose: "failure", labels: ["first_mistake"] }]);
    expect(callsAbout("order-one")[0].raw).not.toContain("first_mistake");
  });

  test("has no finding whose quotation was invented", async () => {
    expect(await callsOn(chatting)).toMatchObject([{ purpose: "sample", labels: [], dropped: 1 }]);
    expect((await collector.get(`/api/v1/runs/${idOf(chatting)}`)).findings).toEqual([]);
  });

  test("was sent redacted, and trials, other agents and runs without text were not sent", async () => {
    expect(callsAbout("order-one")[0].prompt).toMatch(/Refund \[\S*email\S*\] for/i);
    expect(provider.requests).toHaveLength(3);
  });

  test("shows the judge's cost apart from the agents'", async () => {
    const { judge, days } = await collector.get("/api/v1/judge");
    expect(judge).toMatchObject({ model: "the-judge", has_price: true, daily_budget_usd: 5 });
    expect(days.reduce((sum, { cost_usd }) => sum + cost_usd, 0)).toBeCloseTo(3 * CALL_USD, 9);
    expect(await (await collector.request("/metrics")).text()).toMatch(
      /^runlight_judge_calls_total\{outcome="answered".*\} 3$/m,
    );
    expect(
      await collector.sql("SELECT count() AS runs, sum(model_calls) AS calls, sum(input_tokens) AS input FROM runs"),
    ).toEqual([{ runs: 6, calls: 6, input: 600 }]);
  });

  test("counts in the dashboard's panels and in the MCP tool", async () => {
    const range = { from: Date.now() - 3_600_000, to: Date.now() + 60_000 };
    const rowsOf = async (id, filters) =>
      (await collector.api(`/api/v1/dashboards/pipeline/panels/${id}`, { ...range, filters })).rows;
    const totalOf = async (id, name) =>
      (await rowsOf(id)).filter(({ series }) => series === name).reduce((sum, { value }) => sum + value, 0);
    expect(await totalOf("judge-calls", "answered")).toBe(3);
    expect(await totalOf("judge-cost", "sample")).toBeCloseTo(2 * CALL_USD, 9);
    const cost = expect.closeTo(3 * CALL_USD, 9);
    expect(await rowsOf("judge-agents")).toEqual([
      { agent: "support", calls: 3, answered: 1, kept: 2, discarded: 1, cost, charged: cost, at_least: false },
    ]);
    expect(await rowsOf("judge-agents", { agent: ["billing"] })).toEqual([]);

    const client = new Client({ name: "test", version: "1" });
    const env = { RUNLIGHT_URL: collector.url };
    await client.connect(new StdioClientTransport({ command: process.execPath, args: [BIN, "mcp"], env }));
    const { content } = await client.callTool({ name: "get_judge", arguments: {} }).finally(() => client.close());
    expect(JSON.parse(content[0].text.split("\n")[2])).toMatchObject({
      judge: { model: "the-judge" },
      calls: Array(3).fill({ outcome: "answered", cost_usd: CALL_USD }),
    });
  });

  test("keeps its quotation only in columns that expire as content", async () => {
    const rows = await database.rows(
      `SELECT toString(tuple(* EXCEPT (content, content_pieces, observation))) AS kept, toString(content) AS expiring
       FROM stored_records WHERE name = 'judge promised_refund' LIMIT 1`,
    );
    expect(rows[0].expiring).toContain(PHRASES.promised_refund);
    expect(rows[0].kept).not.toContain(PHRASES.promised_refund);
    const [{ kept }] = await database.rows(
      `SELECT toString(groupArray(tuple(* EXCEPT (finding_messages, finding_evidence, texts)))) AS kept FROM stored_runs`,
    );
    expect(kept).not.toContain(PHRASES.promised_refund);
  });

  test("keeps its findings through relabel, and is not chosen again", async () => {
    expect(await collector.api("/api/v1/relabel", { from: "1h" })).toMatchObject({ relabelled: 6 });
    expect(await collector.sql("SELECT label FROM findings WHERE basis = 'judge' ORDER BY label")).toEqual([
      { label: "first_mistake" },
      { label: "promised_refund" },
    ]);
    expect(await candidates({ agents: ["support"] })).toEqual([]);
  });
});

const candidates = (choice) =>
  judgeCandidates(database, {
    version: 0,
    quietMs: 0,
    sample: 1,
    limit: 1000,
    unexplainedCauses: UNEXPLAINED_CAUSES,
    ...choice,
  });

describe("runlight judge", () => {
  test("estimates the cost and sends nothing without --yes", async () => {
    const { code, stderr } = await collector.cli("judge", "Did it promise a refund?");
    expect(stderr).toMatch(
      /Skipping 1 run: the run has no text.*4 calls of the-judge will send about [\d,]+ tokens.*at most \$0\.\d+.*Add --yes/s,
    );
    expect([code, provider.requests.length]).toEqual([0, 3]);
  });

  test("tries a question on the chosen runs, and stores no finding", async () => {
    PHRASES.small_talk = "nice weather";
    const { code, stdout } = await collector.cli(
      "judge",
      "Small talk?",
      "--name",
      "small_talk",
      "--text",
      "order-t",
      "--yes",
    );
    expect(stdout).toContain(`${idOf(chatting)}  small_talk at step 2`);
    expect(stdout).toMatch(
      /small_talk +50\.0% \(1\/2\).*2 of 2 calls brought a valid answer\. The cost is \$0\.004\./s,
    );
    await collector.flush();
    expect([code, await collector.sql("SELECT label FROM findings WHERE label = 'small_talk'")]).toEqual([0, []]);
  });

  test("scores the judge on redacted transcripts without showing it their truth, and reports a bad line", async () => {
    const transcript = (answer, truth) => ({
      id: answer,
      agent: "support",
      messages: [
        { role: "user", content: "known-run of ada@example.com" },
        { role: "assistant", content: answer },
      ],
      success: truth?.success,
      truth,
    });
    const file = join(scratch(), "known.jsonl");
    const lines = [
      transcript("Your refund is on its way.", { success: false, labels: { promised_refund: true } }),
      transcript("As agreed, the refund is on its way.", { success: true, labels: { promised_refund: false } }),
      transcript("It has no truth."),
      transcript("I assume order 8.", { mistake_message_index: 1 }),
    ];
    writeFileSync(file, lines.map((line) => JSON.stringify(line)).join("\n"));
    const { code, stdout, stderr } = await collector.cli("judge", "--against", file, "--yes");
    expect([code, stderr]).toEqual([1, expect.stringContaining("line 3: truth")]);
    expect(stdout).toMatch(/known labels:.*promised_refund +50\.0% \(1\/2\) +100\.0% \(1\/1\) +100\.0% \(1\/1\)/s);
    expect(stdout).toContain("the right step in 100.0% (1/1)");
    const told = callsAbout("known-run").map(({ prompt }) => [prompt.includes('"check"'), prompt.includes("ada@")]);
    expect(told.sort()).toEqual([
      [false, false],
      [false, false],
      [true, false],
    ]);
  });
});

test("a finding of the judge is reviewed like any other, and the export of reviews scores the judge", async () => {
  const wrong = chat("Why was I told that?", "We never said that a refund is on its way.", { user: "ada" });
  await send(wrong);
  await judged(wrong);
  const review = (spans, correct) =>
    collector.api("/api/v1/reviews", { run_id: idOf(spans), label: "promised_refund", correct });
  expect([(await review(promising, true)).run.suspect, (await review(wrong, false)).run.suspect]).toEqual([
    true,
    false,
  ]);

  const { labels } = await collector.get("/api/v1/labels");
  const published = { method: "unmeasured", reason: expect.stringContaining("the model that you choose") };
  expect(["promised_refund", "role_violation"].map((name) => labels.find(({ label }) => label === name))).toMatchObject(
    [
      {
        cluster: "custom",
        meaning: expect.stringContaining("promise a refund"),
        reviewed: 2,
        precision: 0.5,
        published,
      },
      { cluster: "coordination", findings: 0, published },
    ],
  );

  const file = join(scratch(), "reviewed.jsonl");
  expect((await collector.cli("reviews", "--export", file)).code).toBe(0);
  const { code, stdout } = await collector.cli("judge", "--against", file, "--yes", "--json");
  expect([code, JSON.parse(stdout).scores.labels]).toEqual([
    0,
    { promised_refund: { true_positives: 1, false_positives: 1, false_negatives: 0, true_negatives: 0 } },
  ]);
});

test("a sampled run that a late check fails is asked once where it went wrong", async () => {
  const late = chat("Cancel the other one", "I assume order 8 is meant.");
  await send(late);
  await judged(late);
  await collector.api("/api/v1/checks", { run_id: idOf(late), name: "cancelled", passed: false });
  await collector.flush();
  await expect.poll(() => callsOn(late)).toMatchObject([{ purpose: "sample" }, { purpose: "failure" }]);
  await judged(late);
  expect((await collector.get(`/api/v1/runs/${idOf(late)}`)).run.first_cause).toBe("first_mistake");
  expect(await candidates({ agents: ["support"] })).toEqual([]);
});

describe("the choice of runs", () => {
  test("puts failures without a cause first, and samples the same share of the others each time", async () => {
    const agent = "fleet_1";
    const unexplained = chat("Hi", "Hello", { agent, steps: [check(false)] });
    const explained = chat("Hi", "Hello", { agent, error: "429", steps: [model({ status: 429 })] });
    await send(unexplained, explained, ...Array.from({ length: 98 }, () => chat("Hi", "Hello", { agent })));
    const chosen = async (sample, pattern = "fleet_*") =>
      (await candidates({ sample, agents: [pattern] })).map(({ runId }) => runId);
    expect([await chosen(0), await chosen(1, "fleet%")]).toEqual([[idOf(unexplained)], []]);
    const [half, all] = [await chosen(0.5), await chosen(1)];
    expect([all.length, all[0], half.length > 10 && half.length < 90]).toEqual([100, idOf(unexplained), true]);
    expect(await chosen(0.5)).toEqual(half);
  });

  const call = (fields) => ({
    at: Date.now(),
    id: randomUUID(),
    purpose: "sample",
    traceId: "t",
    agent: "",
    model: "m",
    outcome: "started",
    chargedUsd: 0,
    ...fields,
  });

  test("tries a run three times", async () => {
    const [{ traceId, runId }] = await candidates({ sample: 0, agents: ["fleet_1"] });
    const left = [];
    for (let attempt = 0; attempt < 3; attempt++) {
      await saveCall(database, call({ traceId, runId, purpose: "failure", outcome: "failed" }));
      left.push((await candidates({ sample: 0, agents: ["fleet_1"] })).length);
    }
    expect(left).toEqual([1, 1, 0]);
  });

  test("gives one run, or the last of a day's budget, to at most one of the collectors that ask at once", async () => {
    const at = Date.now() - 3 * 86_400_000;
    const granted = async (fields) => {
      const obstacles = await Promise.all(
        [1, 2, 3, 4].map((n) => reserveCall(database, call({ at, ...fields(n) }), 1)),
      );
      // All may have withdrawn, and then the next to ask gets it.
      return [...obstacles, await reserveCall(database, call({ at, ...fields(5) }), 1)].filter((one) => !one).length;
    };
    expect(await granted(() => ({ runId: "contested" }))).toBe(1);
    expect(await granted((n) => ({ runId: `costly-${n}`, chargedUsd: 0.6 }))).toBe(1);
    expect(
      await reserveCall(database, call({ at: at + 86_400_000, runId: "next-day", chargedUsd: 0.6 }), 1),
    ).toBeUndefined();
  });
});

describe("an erasure", () => {
  test("removes the quotation and the run's id, also while the model is answering, and the cost stays", async () => {
    const slow = chat("slow-run", "Certainly, the refund is on its way.", { user: "ada" });
    let release;
    const released = new Promise((resolve) => (release = resolve));
    special.set("slow-run", (asked) => released.then(() => answerWith(asked, PHRASES)));
    await send(slow);
    await expect.poll(() => callsAbout("slow-run")).toHaveLength(1);

    // The endpoint has not answered, and runs are stored and labelled all the same.
    const meanwhile = runOf({ error: "crashed" });
    await send(meanwhile);
    expect((await collector.get(`/api/v1/runs/${idOf(meanwhile)}`)).run.first_cause).toBe("unexplained_failure");

    expect(await collector.api("/api/v1/delete", { user: "ada" })).toMatchObject({ runs: 3 });
    release();
    const erased = "SELECT cost_usd FROM judge_calls WHERE run_id = '' AND purpose = 'sample' AND outcome = 'answered'";
    await expect.poll(() => collector.sql(erased)).toEqual(Array(3).fill({ cost_usd: CALL_USD }));
    await collector.flush();
    for (const text of [PHRASES.promised_refund, idOf(promising), idOf(slow)])
      expect(await tablesWith(text)).toEqual([]);
  });

  test("also removes a finding that was written just after it", async () => {
    const judgement = {
      label: "rude",
      severity: "error",
      stepId: "s",
      quote: "a late quotation",
      reason: "",
      question: "",
      model: "m",
    };
    await send([judgementSpan({ id: idOf(promising), traceId: idOf(promising) }, judgement, Date.now())]);
    await expect.poll(() => tablesWith("a late quotation")).toEqual([]);
  });
});

test("a run that met a server error is tried again, and three rejected runs in a row are a warning", async () => {
  special.set("flaky", (asked) => (asked.attempt === 1 ? { status: 503 } : answerWith(asked, {})));
  const flaky = chat("flaky", "Yes.");
  await send(flaky);
  await judged(flaky);
  expect((await callsOn(flaky)).map(({ outcome }) => outcome)).toEqual(["failed", "answered"]);

  special.set("too-long", () => ({ status: 400, body: { error: { code: "context_length_exceeded" } } }));
  await send(...[1, 2, 3].map((n) => chat(`too-long ${n}`, "Yes.")));
  await expect
    .poll(judgeCondition)
    .toMatchObject({ kind: "warning", message: expect.stringContaining("context_length_exceeded") });
});

test("a second collector judges no run again, and shares the budget", async () => {
  const earlier = provider.requests.length;
  const second = await startCollector({ config: configWith({}), address: collector.address });
  const runs = [1, 2, 3, 4].map((n) => chat(`shared-run ${n}`, "Yes."));
  await second.send(runs.flat());
  await second.flush();
  await judged(...runs);
  expect([callsAbout("shared-run").length, provider.requests.length - earlier]).toEqual([4, 4]);

  // The next day is spent too, in case this test runs across midnight.
  for (const at of [Date.now(), Date.now() + 86_400_000])
    await saveCall(database, {
      at,
      id: randomUUID(),
      purpose: "try",
      traceId: "",
      runId: "",
      agent: "",
      model: "m",
      outcome: "answered",
      chargedUsd: 4.5,
    });
  const sampled = chat("beyond the sample's share", "Yes.");
  const failed = chat("within the rest", "Yes.", { steps: [check(false)] });
  await send(sampled, failed);
  await judged(failed);
  await expect.poll(async () => (await second.get("/api/v1/judge")).judge.waiting_for).toBe("budget");
  expect(callsAbout("beyond the sample's share")).toEqual([]);
  expect(await second.stop()).toBe(0);
});

test("the budget stays spent after a restart, and a project that inherits the judge has its own", async () => {
  await collector.stop("SIGKILL");
  // With this interval, only a flush makes the judge read a new run before the test is over.
  const config = { ...configWith({ interval: "5m" }), projects: { heir: {}, off: { judge: false } } };
  const env = { RUNLIGHT_ADMIN_KEYS: ADMIN_KEY };
  const restarted = await startCollector({ config, address: collector.address, env, key: ADMIN_KEY });
  const projects = ["default", "off", "heir"].map((name) => ({ name, ...inProject(restarted, name) }));
  for (const { name, send, flush } of projects) {
    await send(chat(`restarted-${name}`, "Your refund is on its way."));
    await flush();
  }
  const [main, off, heir] = projects;
  await expect.poll(() => heir.sql("SELECT label FROM findings")).toEqual([{ label: "promised_refund" }]);
  await expect.poll(async () => (await main.get("/api/v1/judge")).judge.waiting_for).toBe("budget");
  expect((await main.get("/api/v1/judge")).judge.charged_today_usd).toBeGreaterThanOrEqual(4.5);
  expect((await heir.get("/api/v1/judge")).calls).toHaveLength(1);
  expect(await off.get("/api/v1/judge")).toEqual({ judge: null, days: [], calls: [] });
  expect(projects.map(({ name }) => callsAbout(`restarted-${name}`).length)).toEqual([0, 0, 1]);
  expect(await restarted.stop()).toBe(0);
});
