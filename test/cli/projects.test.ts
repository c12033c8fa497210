import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, inject, it } from "vitest";
import { encodeJson } from "../../src/otlp/encode-json.ts";

import { Database } from "../../src/store/database.ts";
import { newDatabase, runlight, scratch, startCollector, urlOf } from "../support/collector.ts";
import { chatSpan, runSpans } from "../support/records.ts";

const server = new Database({ ...inject("clickhouse"), database: "system" });
afterAll(() => server.close());
const column = async (sql) => (await server.rows(sql)).map((row) => Object.values(row)[0]);
const failure = (text) => ({ code: 2, stderr: expect.stringContaining(text) });

function configFile(config) {
  const path = join(scratch(), "config.json");
  writeFileSync(path, JSON.stringify(config));
  return path;
}

const env = { RUNLIGHT_ADMIN_KEYS: "admin" };
const payments = {
  admin_keys: ["payments"],
  prices: [{ model: "own-model", input: 1_000_000, output: 0 }],
  alerting: { rules: [{ name: "own", severity: "ticket", summary: "own", sql: "SELECT 1 AS value WHERE 0" }] },
};
/** This config no longer has the project `old-team`. */
const config = { projects: { payments } };
const address = newDatabase();
const ownCall = {
  "gen_ai.request.model": "own-model",
  "gen_ai.response.model": "own-model",
  "gen_ai.usage.input_tokens": 3,
};
const send = (collector, project, spans) =>
  collector.post("/v1/traces", encodeJson("span", spans), { "runlight-project": project });

let data;
let flooded = 0;

describe("while ClickHouse takes nothing", () => {
  it("a flood fills only its own share of the spool, and its doctor says so", async () => {
    const collector = await startCollector({
      config: { projects: { payments, "old-team": { limits: { spool_share: 0.1 } } } },
      address: { ...address, password: "not-the-password" },
      args: ["--spool-limit", "100KB"],
      env,
      key: "admin",
    });
    data = collector.data;
    while ((await send(collector, "old-team", [chatSpan()])).ok) flooded++;
    const reply = await send(collector, "old-team", [chatSpan()]);
    expect([reply.status, reply.headers.get("retry-after"), (await reply.json()).message]).toEqual([
      503,
      "2",
      "the project's share of the spool is full",
    ]);
    // The condition lasts a few seconds after each refusal.
    const conditions = async () => {
      await send(collector, "old-team", [chatSpan()]);
      return (await collector.cli("doctor", "--project", "old-team")).stderr;
    };
    await expect.poll(conditions, { timeout: 120_000 }).toMatch(/share of the spool is full.*limits\.spool_share/);

    const failing = runSpans({ agent: "refunds", error: "the ledger is locked" });
    expect((await send(collector, "payments", [chatSpan({ attributes: ownCall }), ...failing])).status).toBe(200);
    expect((await send(collector, "default", [chatSpan()])).status).toBe(200);
    expect((await collector.request("/readyz")).status).toBe(200);
    await collector.stop("SIGKILL");
  });

  it("drain stores one spool or all, each with its project's sections, including that of a removed project", async () => {
    const drain = (...flags) =>
      runlight(["drain", "--data", data, "--clickhouse", urlOf(address), "--config", configFile(config), ...flags]);
    expect(await drain("--project", "paymets")).toMatchObject(failure("it has those of default, old-team, payments"));
    expect(await drain("--project", "payments")).toMatchObject({ code: 0, stderr: "" });
    const { code, stdout, stderr } = await drain("--json");
    expect([code, stderr]).toEqual([0, expect.stringContaining("the config file has no project old-team")]);
    expect(JSON.parse(stdout).projects.map((each) => [each.project, each.drained_bytes > 0])).toEqual([
      ["default", true],
      ["old-team", true],
      ["payments", false],
    ]);
    expect(await column(`SELECT count() FROM ${address.database}_old_team.runs`)).toEqual([flooded]);
    expect(await column(`SELECT cost_usd FROM ${address.database}_payments.runs WHERE agent != 'refunds'`)).toEqual([
      3,
    ]);
  });
});

describe("with a running collector", () => {
  let collector;
  beforeAll(async () => {
    collector = await startCollector({ config, address, data, env, key: "admin" });
  });
  afterAll(() => collector.stop("SIGKILL"));
  const cli = (args, variables, input) =>
    runlight(args, { env: { RUNLIGHT_URL: collector.url, RUNLIGHT_API_KEY: "admin", ...variables }, input });

  it("a command uses the project of the flag, or else of the variable, and its links open there", async () => {
    const list = await cli(["problems", "list", "--json", "--project", "payments"], { RUNLIGHT_PROJECT: "absent" });
    const [{ problem_id }] = JSON.parse(list.stdout).problems;
    const [shown, unknown, denied] = await Promise.all([
      cli(["problems", "show", problem_id, "--json"], { RUNLIGHT_PROJECT: "payments" }),
      cli(["runs", "--project", "absent"]),
      cli(["runs", "--project", "default"], { RUNLIGHT_API_KEY: "payments" }),
    ]);
    expect(JSON.parse(shown.stdout).markdown).toContain(`${collector.url}/?project=payments#/runs/`);
    expect([unknown, denied]).toMatchObject([failure("no project named"), failure("belongs to the project payments")]);
  });

  it("gate and alerts check read the sections of the named project, or else of the key's", async () => {
    const flags = ["--config", configFile(config)];
    const [gate, check] = await Promise.all([
      cli(["gate", "--release", "1", ...flags, "--project", "absent"]),
      cli(["alerts", "check", "own", "--from", "2m", ...flags], { RUNLIGHT_API_KEY: "payments" }),
    ]);
    expect([gate.stderr, check.stdout]).toEqual([
      expect.stringContaining("config.json has no project named absent"),
      expect.stringContaining("own is valid"),
    ]);
  });

  it("the MCP server reads the project, and tells the assistant which it is", async () => {
    const clientInfo = { name: "test", version: "1" };
    const input = [
      { method: "initialize", params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo } },
      { method: "tools/call", params: { name: "list_runs", arguments: {} } },
    ].map((message, id) => `${JSON.stringify({ jsonrpc: "2.0", id, ...message })}\n`);
    const { stdout } = await cli(["mcp", "--project", "payments"], {}, input.join(""));
    expect(stdout).toMatch(/reads the project payments.*refunds/s);
  });

  const backUp = async (name, flags = [], key = "admin") =>
    JSON.parse(
      (await cli(["backup", `${address.database}-${name}`, "--json", ...flags], { RUNLIGHT_API_KEY: key })).stdout,
    ).projects;
  const restore = (name, target, ...flags) =>
    runlight(
      [
        "restore",
        `${address.database}-${name}`,
        "--clickhouse",
        urlOf(target),
        "--from-database",
        address.database,
        "--json",
        ...flags,
      ],
      { cwd: scratch() },
    );
  const databasesOf = ({ database }) =>
    column(
      `SELECT substring(name, ${database.length + 1}) FROM system.databases WHERE startsWith(name, '${database}') ORDER BY name`,
    );

  it("a backup holds every project but no other installation, and a restore changes none unless it may change all", async () => {
    await send(collector, "payments", [chatSpan()]);
    const neighbour = `${address.database}_staging`;
    await server.command(`CREATE DATABASE ${neighbour}`);
    await server.command(`CREATE TABLE ${neighbour}.schema_history AS ${address.database}.schema_history`);
    expect(await backUp("all")).toEqual(["default", "old-team", "payments"]);
    await expect.poll(collector.output).toContain(`leaves out the database ${neighbour}`);

    const target = newDatabase();
    const inTheWay = `${target.database}_payments`;
    await server.command(`CREATE DATABASE ${inTheWay}`);
    await server.command(`CREATE TABLE ${inTheWay}.notes ENGINE = MergeTree ORDER BY n AS SELECT 1 AS n`);
    expect(await restore("all", target)).toMatchObject(failure(`${inTheWay} already holds data`));
    expect(await databasesOf(target)).toEqual(["_payments"]);

    expect(JSON.parse((await restore("all", target, "--replace")).stdout).projects).toEqual([
      { project: "default", runs: 1 },
      { project: "old-team", runs: flooded },
      { project: "payments", runs: 3 },
    ]);
    expect(await databasesOf(target)).toEqual(["", "_old_team", "_payments"]);
  });

  it("a project's admin backs up that project alone", async () => {
    expect(await Promise.all([backUp("own", [], "payments"), backUp("default", ["--project", "default"])])).toEqual([
      ["payments"],
      ["default"],
    ]);
    const whole = await collector.post(
      "/api/v1/backup",
      { scope: "installation" },
      { authorization: "Bearer payments" },
    );
    expect(whole.status).toBe(403);
    expect(await restore("own", newDatabase(), "--project", "default")).toMatchObject(
      failure("no project named default: it has payments"),
    );
  });

  it("a backup from before projects can become a project of another installation", async () => {
    await server.command(`BACKUP DATABASE ${address.database} TO File('${address.database}-earlier')`);
    const target = newDatabase();
    const { stdout } = await restore("earlier", target, "--project", "search", "--from-project", "default");
    expect([JSON.parse(stdout).projects, await databasesOf(target)]).toEqual([
      [{ project: "search", runs: 1 }],
      ["_search"],
    ]);
  });
});
