/** Breakdowns, prompt versions and conversations share one collector and one set of runs. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { groupFilter } from "../../src/runs/dimensions.ts";
import { promptHashOf } from "../../src/runs/excerpt.ts";
import { Database } from "../../src/store/database.ts";
import { scratch, useCollector } from "../support/collector.ts";
import { agentSpan } from "../support/records.ts";
import { assistant, system, user } from "../support/trace-builder.ts";
import { MINUTE, model, runOf, tool } from "./traffic.ts";

const collector = useCollector();
const get = (path, query = {}) => {
  const pairs = Object.entries(query).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  return collector.get(`/api/v1/${path}?${new URLSearchParams(pairs)}`);
};

const DAY = 1440 * MINUTE;
const NOW = Date.now();
const MIDNIGHT = Date.UTC(2026, 2, 1);
const FORMULA = '=HYPERLINK("x"),\n\u001b[2J';

const billed = (tenant, given) => runOf({ ...given, resource: { "service.name": "billing", "tenant.id": tenant } });
const snapshot = (usd, attributes) =>
  model({ usd, attributes: { "gen_ai.response.model": "gpt-4o-2024-08-06", ...attributes } });
const BILLED = [
  billed("acme", {
    user: "ann",
    release: "1",
    steps: [snapshot(1, { "gen_ai.usage.cache_read.input_tokens": 25 }), model({ name: "small", usd: 0.25 })],
  }),
  billed("acme", { user: "ann", release: "2", ms: 8000, error: "gave up", steps: [model({ status: 429 })] }),
  billed("globex", { user: "bob", weight: 4, steps: [snapshot(0.5)] }),
  billed(FORMULA, { agent: "other", steps: [model({ name: "small", usd: 0.125 }), model({ name: "home-made" })] }),
  billed(undefined, { source: "trial", steps: [tool("search")] }),
  agentSpan({ service: "billing", attributes: { "gen_ai.usage.input_tokens": 7, "gen_ai.usage.output_tokens": 3 } }),
  billed("night", { start: MIDNIGHT - 500, steps: [snapshot(9)] }),
].flat();

const [OLD, NEW, GONE, HIDDEN] = ["Be brief.\nBe kind.", "Be brief.\nBe exact.", "Be gone.", "fps:0123456789abcdef"];
const reply = (prompt, asked, more = {}) =>
  model({
    usd: 0.25,
    ...more,
    attributes: {
      "gen_ai.input.messages": [system(prompt), user("Earlier"), assistant("Yes"), user(asked)],
      "gen_ai.output.messages": [assistant(`Answer to ${asked}`)],
    },
  });

const CHAT = "tenant/1 ?#%";
function turn(ago, given, id = CHAT) {
  const spans = runOf({
    start: NOW - ago,
    user: "ann",
    ...given,
    resource: { "service.name": "chat", ...given.resource },
  });
  spans[0].attributes.set("gen_ai.conversation.id", id);
  return spans;
}
const TURNS = [
  turn(300 * DAY, { user: undefined, steps: [reply(GONE, "first")] }),
  turn(9 * DAY, { release: "1", steps: [reply(OLD, "second")] }),
  turn(3 * DAY, { release: "2", error: "gave up", steps: [reply(OLD, "third"), tool("pay", { error: "declined" })] }),
  turn(20 * MINUTE, { agent: "billing", steps: [model({ name: "home-made" })] }),
  turn(10 * MINUTE, { release: "3", steps: [reply(NEW, "x".repeat(9000))] }),
];

beforeAll(async () => {
  const replay = turn(5 * MINUTE, { source: "replay" });
  const sampled = turn(
    15 * MINUTE,
    { agent: "private", weight: 2, resource: { "runlight.content": "fingerprints" }, steps: [reply(HIDDEN, "fps:1")] },
    "sampled",
  );
  await collector.send([...BILLED, ...TURNS.toReversed().flat(), ...replay, ...sampled]);
  await collector.flush();
  // This is what retention leaves of a trace once its content has expired.
  const database = new Database(collector.address);
  await database.command(
    "ALTER TABLE stored_records UPDATE observation = '', content = map(), content_pieces = [] WHERE trace_id = {id:String}",
    { id: TURNS[0][0].traceId },
    { mutations_sync: "1" },
  );
  await database.close();
});

describe("a breakdown", () => {
  const breakdown = (query) => get("breakdown", { service: "billing", ...query });
  const values = async (query) => (await breakdown(query)).groups.map(({ value }) => value);

  it("weighs sampled runs, keeps unknown figures unknown, and has a row for the runs without the attribute", async () => {
    const { groups, total, notes } = await breakdown({ by: "tenant.id" });
    expect(groups).toMatchObject([
      { value: "globex", runs: 4, stored_runs: 1, input_tokens: 400, cost_usd: 2, cache_hit_rate: null },
      { value: "acme", runs: 2, failure_rate: 0.5, p95_ms: 8000, cache_hit_rate: 0.125, cost_usd: 1.25 },
      { value: FORMULA, cost_usd: 0.125, unpriced_calls: 1 },
      { value: "", runs: 2, input_tokens: 7, cost_usd: null, unpriced_calls: 1 },
    ]);
    expect(total).toMatchObject({ runs: 9, stored_runs: 6, failed_runs: 1, cost_usd: 3.375, unpriced_calls: 2 });
    expect(notes.join()).toMatch(
      /6 stored runs stand for about 9.*leaves out 2 model calls.*include 1 run from trials/,
    );
  });

  it("gives each model only its own calls, and counts each run once in the total", async () => {
    const { groups, total } = await breakdown({ by: "model" });
    expect(groups).toMatchObject([
      {
        value: "gpt-4o-2024-08-06",
        runs: 5,
        input_tokens: 500,
        cached_input_tokens: 25,
        cost_usd: 3,
        unpriced_calls: 0,
      },
      { value: "small", runs: 2, input_tokens: 200, cached_input_tokens: null, cost_usd: 0.375, unpriced_calls: 0 },
      { value: "", runs: 2, input_tokens: 7, output_tokens: 3, cost_usd: null, unpriced_calls: 1 },
      { value: "gpt-4o", runs: 1, input_tokens: null, cost_usd: null, unpriced_calls: 0 },
      { value: "home-made", runs: 1, input_tokens: 100, cost_usd: null, unpriced_calls: 1 },
    ]);
    expect(total).toEqual((await breakdown({ by: "agent" })).total);
    expect((await breakdown({ by: "request_model" })).groups[0]).toMatchObject({
      value: "gpt-4o",
      runs: 6,
      failed_runs: 1,
      cost_usd: 3,
    });
  });

  it.each(["tenant.id", "user", "release", "model", "request_model"])(
    "by %s has rows that add up, each with a filter for exactly its runs",
    async (by) => {
      const where = ["acme", "globex", ""].map((tenant) => `tenant.id=${tenant}`);
      const { groups, total } = await breakdown({ by, where });
      for (const name of ["input_tokens", "output_tokens", "cost_usd", "unpriced_calls"])
        expect(groups.reduce((sum, group) => sum + group[name], 0)).toBe(total[name]);
      for (const { value, stored_runs } of groups) {
        const list = await get("runs", { service: "billing", ended: true, where, ...groupFilter(by, value, where) });
        expect(list.total, value).toBe(stored_runs);
      }
    },
  );

  it("counts a run that crosses midnight on one day only", async () => {
    const [before, after] = ["2026-02-28", "2026-03-01"].map((day) => ({ from: day, to: day }));
    expect([await values({ by: "tenant.id", ...before }), await values({ by: "tenant.id", ...after })]).toEqual([
      [],
      ["night"],
    ]);
    expect((await get("runs", { ...before, service: "billing", ended: true })).total).toBe(0);
  });

  it("sorts all groups before it cuts the list, with unknown figures last", async () => {
    expect(await values({ by: "tenant.id", order: "asc" })).toEqual([FORMULA, "acme", "globex", ""]);
    expect(await breakdown({ by: "tenant.id", sort: "failure_rate", limit: 1 })).toMatchObject({
      groups: [{ value: "acme" }],
      group_count: 4,
      total: { runs: 9 },
    });
  });

  it("says when no run has the key, and refuses a key that no filter could name", async () => {
    expect((await breakdown({ by: "modle" })).notes[0]).toContain('None of these runs has the attribute "modle"');
    await expect(breakdown({ by: "tenant.id=acme" })).rejects.toThrow(/400.*such as tenant.id/);
  });

  it("exports every group whatever the limit, as text that a spreadsheet does not run", async () => {
    const { document } = await breakdown({ by: "tenant.id", format: "csv", limit: 1 });
    expect(document.split("\r\n")).toEqual([
      expect.stringMatching(/^\ufeff"tenant.id","runs","stored_runs",.*"cost_usd","cost_status","from","to","note"$/),
      expect.stringMatching(/^"globex",4,1,.*,2,"estimated from a sample",/),
      expect.stringMatching(/^"acme",2,2,.*,1.25,"complete",/),
      expect.stringMatching(/^"'=HYPERLINK\(""x""\),.*,0.125,"at least",/s),
      expect.stringMatching(/^"",2,2,.*,,"unknown",.*"no tenant.id"$/),
      "",
    ]);
  });

  it("is printed and exported by the command", async () => {
    const file = join(scratch(), "cost.csv");
    const run = (...flags) => collector.cli("breakdown", "tenant.id", "--service", "billing", ...flags);
    const [printed, exported] = await Promise.all([run(), run("--csv", file)]);
    expect(printed.stdout).toMatch(
      /globex +~4 .*~\$2.00\n.*\\u001b\[2J .*≥ \$0.125\n\(no tenant.id\) .*unknown\nTOTAL/s,
    );
    expect(exported.stderr).toMatch(/Exported 4 groups.*sampled/s);
    expect(readFileSync(file, "utf8").split("\r\n")).toHaveLength(6);
  });
});

describe("prompt versions", () => {
  const [old, next, gone, hidden] = [OLD, NEW, GONE, HIDDEN].map(promptHashOf);

  it("are listed by agent with their figures, each after the version that it replaced", async () => {
    const { versions, notes } = await get("prompts", { from: "30d", service: "chat" });
    const seen = (ago) => expect.stringContaining(new Date(NOW - ago).toISOString().slice(0, -1));
    expect(versions).toMatchObject([
      { prompt_hash: hidden, agents: ["private"], runs: 2, previous: null },
      { prompt_hash: next, agents: ["support"], releases: ["3"], previous: old },
      {
        prompt_hash: old,
        releases: ["1", "2"],
        first_seen: seen(9 * DAY),
        last_seen: seen(3 * DAY),
        failure_rate: 0.5,
        cost_usd: 0.5,
        previous: null,
      },
    ]);
    expect(notes.join()).toContain("No version is known for 2 runs");
  });

  it("are compared even if one has no run in the time range", async () => {
    expect(await get(`prompts/${next}`, { baseline: old })).toMatchObject({
      version: { text: NEW, figures: { runs: 1 } },
      baseline: { text: OLD, figures: null },
      diff: { patch: `--- ${old}\n+++ ${next}\n@@ -1,2 +1,2 @@\n Be brief.\n-Be kind.\n+Be exact.\n` },
    });
  });

  it("say why a text is missing, and keep their figures", async () => {
    expect(await get(`prompts/${hidden}`, { baseline: gone, from: "400d" })).toMatchObject({
      version: { content: "not_captured", text: null, figures: { stored_runs: 1 } },
      baseline: { content: "expired", text: null, figures: { stored_runs: 1 } },
      diff: null,
    });
    await expect(get("prompts/0123456789ab")).rejects.toThrow(/404.*0123456789ab/);
  });

  it("are compared by the command, from the first to the second", async () => {
    expect((await collector.cli("prompts", old, next)).stdout).toContain("\n-Be kind.\n+Be exact.\n");
  });
});

describe("a conversation", () => {
  const conversation = (query) => get(`conversations/${encodeURIComponent(CHAT)}`, query);

  it("has all its turns in order, however far apart, and no replay", async () => {
    const { conversation: summary, turns } = await conversation();
    expect(summary).toMatchObject({
      user_id: "ann",
      agents: ["billing", "support"],
      runs: 5,
      failed_runs: 1,
      cost_usd: 1,
      unpriced_calls: 1,
      sampled: false,
    });
    expect(
      await collector.sql("SELECT * FROM conversations WHERE conversation_id = {id:String}", { id: CHAT }),
    ).toEqual([summary]);
    expect(turns.map(({ run }) => run.run_id)).toEqual(TURNS.map(([root]) => root.traceId));
    expect(turns).toMatchObject([
      { number: 1, content: "expired", asked: null, run: { cost_usd: 0.25 } },
      { content: "text", asked: "second", answered: "Answer to second", findings: [], is_cut: false },
      { asked: "third", answered: null, findings: [{ label: "tool_error", is_first_cause: true }], finding_count: 1 },
      { content: "not_captured", run: { cost_usd: null } },
      { number: 5, asked: "x".repeat(8000), is_cut: true },
    ]);
  });

  it("comes in pages, and finds the page of a run", async () => {
    const numbers = async (query) => (await conversation({ limit: 2, ...query })).turns.map(({ number }) => number);
    expect(await numbers({ run: TURNS[3][0].traceId })).toEqual([3, 4]);
    expect(await numbers({ run: TURNS[3][0].traceId, offset: 4 })).toEqual([5]);
    expect(await numbers({ offset: 9 })).toEqual([]);
    await expect(get("conversations/tenant")).rejects.toThrow(/404.*conversation id/);
  });

  it("is listed whole when one of its runs matches", async () => {
    expect(await get("conversations")).toMatchObject({
      total: 2,
      conversations: [
        { conversation_id: CHAT, runs: 5 },
        { conversation_id: "sampled", runs: 1, cost_usd: 0.25, sampled: true },
      ],
    });
    expect(await get("conversations", { failed: true })).toEqual({ total: 0, conversations: [] });
    expect(await get("conversations", { failed: true, from: "7d" })).toMatchObject({ total: 1 });
  });

  it("is printed by the command, with its cost as a lower bound", async () => {
    const { stdout } = await collector.cli("conversations", CHAT, "--limit", "3");
    expect(stdout).toMatch(/5 turns, 1 failed, cost at least \$1.00.*expired.*user: second.*! tool_error.*--offset 3/s);
  });
});
