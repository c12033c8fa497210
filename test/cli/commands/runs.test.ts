import { beforeAll, describe, expect, it } from "vitest";
import { useCollector } from "../../support/collector.ts";
import { agentSpan, chatSpan, runSpans, span } from "../../support/records.ts";

const policy = { agents: { billing: { labels: [{ label: "gave_refund", when: { tool: "refund" } }] } } };
const collector = useCollector({ config: { policy } });
const start = Date.now() - 60_000;
const root = agentSpan({
  agent: "o'brien\\\x1b[2J",
  start,
  ms: 900,
  error: "429",
  attributes: { "user.id": "user-7" },
});
const within = { traceId: root.traceId, parent: root.spanId };
const [healthy] = runSpans({ start: start + 5000 });

beforeAll(async () => {
  const lookup = {
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": "lookup",
    "gen_ai.tool.call.arguments": '{"id":7}',
  };
  const unmetered = { "gen_ai.usage.input_tokens": null, "gen_ai.usage.output_tokens": null };
  await collector.send([
    root,
    span({ ...within, start: start + 10, attributes: { ...lookup, "gen_ai.tool.call.result": "found\nit" } }),
    chatSpan({ ...within, start: start + 200, error: "429 Rate limit reached", attributes: unmetered }),
    ...runSpans({ traceId: healthy.traceId, start: start + 5000 }),
    ...runSpans({ agent: "old", start: start - 3 * 86_400_000 }),
  ]);
  await collector.flush();
});

describe("the run list", () => {
  const ids = async (query) => (await collector.get(`/api/v1/runs?${query}`)).runs.map((run) => run.run_id);

  it.each([
    "failed=true",
    "failed=true&suspect=true",
    "label=capacity_error&label=loop",
    "blame=provider",
    "cluster=capacity",
    "tool=lookup",
    "error_class=rate_limit",
    "user=user-7",
    "q=RATE+LIMIT",
    `q=${root.traceId.slice(0, 8)}`,
    `agent=${encodeURIComponent("o'brien\\\x1b[2J")}`,
    "sort=oldest&limit=1",
    "offset=1",
  ])("finds the failed run by %s", async (query) => expect(await ids(query)).toEqual([root.traceId]));

  it("covers the last day unless told otherwise", async () => {
    expect(await ids("")).toEqual([healthy.traceId, root.traceId]);
    expect(await ids("from=4d&to=2d")).toHaveLength(1);
  });

  it("refuses a filter or a time that it does not know, rather than ignoring it", async () => {
    await expect(ids("lable=loop")).rejects.toThrow(/400.*lable/);
    await expect(ids("from=recently")).rejects.toThrow(/400.*is not a time/);
  });
});

it("runlight runs prints a table that states its zone, with names as text", async () => {
  const { stdout } = await collector.cli("runs", "--failed", "--error-class", "rate_limit", "--zone", "Asia/Tokyo");
  const [heading, row, ...rest] = stdout.trimEnd().split("\n");
  expect([heading, rest]).toEqual([expect.stringContaining("started (Asia/Tokyo)"), []]);
  expect(row).toMatch(
    / o'brien\\\\u001b\[2J +user-7 +FAILED +900 ms +3 +unknown +capacity_error +gpt-4o: rate limit reached$/,
  );
});

it("runlight runs refuses a blame that does not exist, rather than finding no run", async () => {
  expect(await collector.cli("runs", "--blame", "providr")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Expected one of provider, gateway"),
  });
  expect((await collector.cli("runs", "--blame", "tool", "--blame", "provider")).stdout).toContain(root.traceId);
});

it.each([
  ["runs", "--label", "lop"],
  ["runs", "--cause", "lop"],
  ["query", "findings", "--label", "lop"],
])("runlight %s %s warns of a label that does not exist", async (...words) => {
  expect(await collector.cli(...words)).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('no label is named "lop"'),
  });
});

it("runlight runs takes a label of the policy that no run has yet", async () => {
  expect(await collector.cli("runs", "--label", "gave_refund")).toMatchObject({ code: 0, stderr: "" });
});

it("runlight runs lists the matches of one label beside another that does not exist", async () => {
  const { stdout } = await collector.cli("runs", "--label", "lop", "--label", "capacity_error", "--json");
  expect(JSON.parse(stdout)).toMatchObject({ total: 1, warnings: [expect.stringContaining('"lop"')] });
});

it("runlight show prints a tree with each finding under its step", async () => {
  const { stdout } = await collector.cli("show", root.traceId.slice(0, 8), "--content");
  expect(stdout).toMatch(/First cause: capacity_error, blamed on the provider/);
  expect(stdout).toMatch(
    /└─ agent .*\n {3}├─ tool lookup {2}\{"id":7\} {2}100 ms\n.*input: .*\n.*output: found\n.* it\n {3}└─ model gpt-4o .*\[rate_limit\].*\n +! capacity_error \(error\)/,
  );
  expect(stdout).not.toContain("\x1b");
  expect(await collector.cli("show", "nothing")).toMatchObject({
    code: 2,
    stderr: 'runlight: no run has the id "nothing"\n',
  });
});

it("a run with an id of its own is found by that and by its trace's", async () => {
  const own = "1".repeat(32);
  const past = start - 9 * 86_400_000;
  const agent = agentSpan({ start: past, attributes: { "runlight.run.id": own } });
  await collector.send([agent, chatSpan({ traceId: agent.traceId, parent: agent.spanId, start: past })]);
  await collector.flush();
  for (const id of [own, agent.traceId]) {
    const { run, steps } = await collector.get(`/api/v1/runs/${id}`);
    expect([run.run_id, steps.map(({ kind }) => kind)]).toEqual([own, ["agent", "model"]]);
    expect(steps[1].content).not.toBeNull();
  }
});

it("runlight sql prints rows, shows unknown as NULL, and exits with 2 on a mistake", async () => {
  expect((await collector.cli("sql", "SELECT model_calls, cost_usd FROM runs WHERE failed")).stdout).toBe(
    "model_calls  cost_usd\n          1  NULL\n",
  );
  expect(await collector.cli("sql", "SELEC 1")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/Syntax error/),
  });
});

it("runlight show does not repeat a step's kind as its name", async () => {
  const agent = agentSpan({ start });
  const route = span({
    traceId: agent.traceId,
    parent: agent.spanId,
    start,
    name: "route",
    attributes: { "runlight.kind": "route" },
  });
  await collector.send([agent, route]);
  await collector.flush();
  expect((await collector.cli("show", agent.traceId)).stdout).toMatch(/└─ route {2}\d/);
});

it("runlight sql --json keeps a long number a number, unless it is asked for every digit", async () => {
  const printed = async (...flags) => (await collector.cli("sql", "SELECT 2603192927274642682 AS id", ...flags)).stdout;
  expect(JSON.parse(await printed("--json")).rows).toEqual([{ id: expect.any(Number) }]);
  expect(JSON.parse(await printed("--json", "--exact-numbers")).rows).toEqual([{ id: "2603192927274642682" }]);
  expect(await printed()).toContain("2603192927274642682");
});

it("runlight runs marks a cost that leaves out an unpriced call", async () => {
  const agent = agentSpan({ agent: "partly-priced", start });
  const call = (model) =>
    chatSpan({ traceId: agent.traceId, parent: agent.spanId, start, attributes: { "gen_ai.request.model": model } });
  await collector.send([agent, call("gpt-4o"), call("unlisted")]);
  await collector.flush();
  expect((await collector.cli("runs", "--agent", "partly-priced")).stdout).toContain("at least $");
});
