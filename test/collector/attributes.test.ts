import { beforeAll, describe, expect, it } from "vitest";
import { Database } from "../../src/store/database.ts";
import { useCollector } from "../support/collector.ts";
import { agentSpan, chatSpan, newSpanId, newTraceId, span } from "../support/records.ts";

const collector = useCollector({ config: { redaction: { personal_data: ["email"] } } });
const START = Date.now() - 600_000;
const ODD = `a=b' OR '1'='1 "c" \\ %`;

function served(name, tenant, region, error = undefined) {
  const shared = { traceId: newTraceId(), start: START, resource: { "cloud.region": region } };
  const server = span({ ...shared, ms: 900, attributes: { "tenant.id": tenant } });
  const attributes = { "runlight.run.external_id": name };
  const agent = agentSpan({ ...shared, parent: server.spanId, ms: 800, attributes, error });
  return [chatSpan({ ...shared, parent: agent.spanId, error }), agent, server];
}
const query = (parameters) => new URLSearchParams(parameters);
const found = async (...terms) =>
  (await collector.get(`/api/v1/runs?${query(terms.map((term) => ["where", term]))}`)).runs
    .map((run) => run.external_id)
    .sort();

const late = served("late", "acme", "eu", "429 Rate limit reached");
beforeAll(async () => {
  const others = [served("us", "acme", "us"), served("odd", ODD, "us"), served("anonymous", undefined, "eu")];
  await collector.send([...late.slice(0, 2), ...others.flat()]);
  await collector.flush();
  await collector.send(late.slice(2));
  await collector.flush();
});

describe("where", () => {
  it("needs every key, takes any value of one key, and finds the runs without a key", async () => {
    expect(await found("tenant.id=acme")).toEqual(["late", "us"]);
    expect(await found("tenant.id=acme", "cloud.region=us")).toEqual(["us"]);
    expect(await found("tenant.id=acme", `tenant.id=${ODD}`, "cloud.region=us")).toEqual(["odd", "us"]);
    expect(await found("tenant.id=")).toEqual(["anonymous"]);
    expect(await found("tenant.id=Acme")).toEqual([]);
    await expect(found("tenant.id")).rejects.toThrow(/400.*where.*KEY=VALUE/);
  });

  it("narrows the panels on runs, steps and findings", async () => {
    const range = { from: START - 1000, to: Date.now() };
    const ask = (path, where) => collector.api(`/api/v1/dashboards/${path}`, { ...range, filters: { where } });
    const runs = async (...where) => (await ask("overview/panels/runs", where)).rows[0].value;
    expect([
      await runs(),
      await runs("tenant.id=acme", `tenant.id=${ODD}`),
      await runs("tenant.id=", "cloud.region=eu"),
    ]).toEqual([4, 3, 1]);
    await expect(runs("acme")).rejects.toThrow(/400.*KEY=VALUE/);

    const { dashboards } = await collector.get("/api/v1/dashboards");
    const unfiltered = dashboards.flatMap(({ id, sections }) =>
      sections.flatMap(({ panels }) =>
        panels.flatMap((panel) => (panel.sql.includes("@matches") ? [] : `${id}/${panel.id}`)),
      ),
    );
    // A call of the judge outlives its run, and has none of its attributes.
    expect(unfiltered).toEqual(["pipeline/judge-calls", "pipeline/judge-cost", "pipeline/judge-agents"]);
    expect((await ask("overview/variables/where", [])).rows.map(({ name }) => name)).toEqual([
      "cloud.region=eu",
      "cloud.region=us",
      `tenant.id=${ODD}`,
      "tenant.id=acme",
    ]);
  });

  it("narrows the built-in queries and the coverage report", async () => {
    const findings = async (where) =>
      (await collector.api("/api/v1/queries/findings", { params: { where } })).rows.length;
    expect(await findings("cloud.region=us")).toBe(0);
    expect(await findings(["tenant.id=acme", "cloud.region=eu"])).toBeGreaterThan(0);
    await expect(findings("acme")).rejects.toThrow("KEY=VALUE");
    expect((await collector.get("/api/v1/coverage?where=tenant.id=acme")).production_runs).toBe(2);
  });
});

describe("the suggestions", () => {
  const values = (parameters) => collector.get(`/api/v1/attributes/values?key=tenant.id&${query(parameters)}`);

  it("list keys and values with their runs, and say when there are more", async () => {
    expect((await collector.get("/api/v1/attributes")).keys).toEqual([
      { key: "cloud.region", runs: 4, values: 2 },
      { key: "tenant.id", runs: 3, values: 2 },
    ]);
    expect(await values({ limit: "1" })).toEqual({ values: [{ value: "acme", runs: 2 }], truncated: true });
    expect((await values({ contains: "or '" })).values).toEqual([{ value: ODD, runs: 1 }]);
  });

  it("follow the other filters, but not the one on their own key", async () => {
    expect(
      (
        await values([
          ["where", "tenant.id=nobody"],
          ["where", "cloud.region=eu"],
        ])
      ).values,
    ).toEqual([
      { value: "acme", runs: 1 },
      { value: "", runs: 1 },
    ]);
    const { stdout } = await collector.cli("attributes", "tenant.id", "--failed", "--where", "cloud.region=eu");
    expect(stdout).toMatch(/^value +runs\n(?:.*\n)?acme +1\n$/);
  });
});

it("show prints a run's attributes, and its other spans on request", async () => {
  const [call, agent] = late;
  const attributes = { "db.system.name": "postgresql", "db.query.text": "SELECT *\n  FROM orders" };
  await collector.send([
    span({ traceId: agent.traceId, parent: call.spanId, name: "query", start: START, attributes }),
  ]);
  await collector.flush();
  const { stdout } = await collector.cli("show", agent.traceId, "--spans");
  expect(stdout).toContain("tenant.id=acme");
  expect(stdout).toMatch(/└─ model gpt-4o.*\n(?:.*!.*\n)* {6}└─ database query {2}SELECT \* FROM orders {2}100 ms\n/);
});

describe("stored attributes", () => {
  const attributesOf = async ({ traceId }) => (await collector.get(`/api/v1/runs/${traceId}`)).run.attributes;

  it("are masked", async () => {
    const attributes = { contact: "ada@example.com", "crm.api_key": "hunter2" };
    const agent = agentSpan({ attributes });
    await collector.send([agent]);
    await collector.flush();
    expect(await attributesOf(agent)).toEqual({ contact: "[masked:email]", "crm.api_key": "[masked:key]" });
  });

  it("come from relabel for a run that was stored without them", async () => {
    const [, agent] = late;
    const database = new Database(collector.address);
    const change = `ALTER TABLE stored_runs UPDATE attributes = map() WHERE trace_id = '${agent.traceId}'`;
    await database.command(change, {}, { mutations_sync: "2" });
    await database.close();
    expect(await attributesOf(agent)).toEqual({});
    await collector.api("/api/v1/relabel", { from: "1h" });
    expect(await attributesOf(agent)).toEqual({ "cloud.region": "eu", "tenant.id": "acme" });
  });

  it("keep their resource when the record that held it in full is erased", async () => {
    const shared = { traceId: newTraceId(), parent: newSpanId(), resource: { zone: "a" } };
    const [first, second] = ["first", "second"].map((id) =>
      chatSpan({ ...shared, attributes: { "runlight.run.id": id, "gen_ai.prompt": "Hello" } }),
    );
    await collector.send([first, second]);
    await collector.flush();
    await collector.api("/api/v1/delete", { run: "first" });
    await collector.send([
      span({ ...shared, parent: second.spanId, attributes: { "gen_ai.operation.name": "execute_tool" }, resource: {} }),
    ]);
    await collector.flush();
    expect((await collector.get("/api/v1/runs/second")).run).toMatchObject({
      tool_calls: 1,
      attributes: { zone: "a" },
    });
  });
});
