/**
 * Opens what each released version stored. A fixture never changes, and it freezes its version's migrations. The version
 * after the newest fixture is unreleased and may still be amended. When you release it, record its fixture by running
 * this file once with RECORD_FORMATS=1.
 */
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { FORMAT_VERSION } from "../../collector/spool/segment-file.ts";
import { SINGLE_SERVER } from "../../src/store/layout.ts";
import { migrationStatements, SCHEMA_VERSION } from "../../src/store/migrate.ts";
import { newDatabase, scratch, startCollector } from "../support/collector.ts";
import { log } from "../support/records.ts";
import { agent, chat, failedChat, plainSpan, T0, TRACE, toolCalls, toolResult } from "../support/trace-builder.ts";

const FOLDER = "test/fixtures/formats";
const CURRENT = `schema-${SCHEMA_VERSION}-spool-${FORMAT_VERSION}`;
const TABLES = ["stored_records", "stored_runs", "schema_history"];
/** The fixtures grow old, and must not expire. */
const config = { retention: { content_days: 20_000, spans_days: 20_000, runs_days: 20_000 } };
const ORDERS = { spans: "span_id", logs: "body", runs: "run_id", steps: "position", findings: "label" };

async function views(collector) {
  await collector.flush();
  const rows = Object.entries(ORDERS).map(async ([view, order]) => [
    view,
    await collector.sql(`SELECT * FROM ${view} ORDER BY ${order}`),
  ]);
  return Object.fromEntries(await Promise.all(rows));
}

async function asWriter({ url, username, password, database }, query, body = "") {
  const headers = { "x-clickhouse-user": username, "x-clickhouse-key": password };
  const reply = await fetch(`${url}/?${new URLSearchParams({ database, query })}`, { method: "POST", headers, body });
  if (!reply.ok) throw new Error(await reply.text());
  return Buffer.from(await reply.arrayBuffer());
}

const fixtureAt = (...path) => JSON.parse(gunzipSync(readFileSync(join(...path))));

async function databaseOf({ migrations, history, tables }) {
  const address = newDatabase();
  await asWriter({ ...address, database: "system" }, `CREATE DATABASE ${address.database}`);
  for (const statement of [...migrations, history]) await asWriter(address, "", statement);
  for (const table of TABLES)
    await asWriter(address, `INSERT INTO ${table} FORMAT Native`, Buffer.from(tables[table], "base64"));
  return address;
}

it.runIf(process.env.RECORD_FORMATS && !existsSync(join(FOLDER, CURRENT)))("records today's formats", async () => {
  const offline = await startCollector({ address: { ...newDatabase(), password: "wrong" } });
  const call = toolCalls(["call-1", "refund", { order: "A-17" }]);
  const parent = "a".repeat(16);
  const check = { "runlight.kind": "check", "runlight.check.name": "refunded", "runlight.check.passed": false };
  await offline.send([
    agent(parent, {
      parent: "",
      ms: 1000,
      attributes: { "user.id": "user-1", "input.value": "a long text ".repeat(3000) },
      events: [{ name: "note", attributes: { text: "é" } }],
    }),
    failedChat("1".repeat(16), { parent, at: 10 }),
    chat("2".repeat(16), { parent, at: 200, output: call }),
    chat("3".repeat(16), { parent, at: 400, input: [call, toolResult("call-1", "Error: no such order")] }),
    plainSpan("4".repeat(16), { parent, at: 600, attributes: check }),
    log({ traceId: TRACE, time: T0, body: "a line" }),
  ]);
  await offline.stop("SIGKILL");
  mkdirSync(join(FOLDER, CURRENT));
  cpSync(join(offline.data, "spool"), join(FOLDER, CURRENT, "spool"), { recursive: true });

  const collector = await startCollector({ data: offline.data, config });
  const stored = { views: await views(collector), migrations: migrationStatements(0, SINGLE_SERVER), tables: {} };
  for (const table of TABLES)
    stored.tables[table] = (await asWriter(collector.address, `SELECT * FROM ${table} FORMAT Native`)).toString(
      "base64",
    );
  stored.history = String(await asWriter(collector.address, "SHOW CREATE TABLE schema_history FORMAT TSVRaw")).replace(
    `${collector.address.database}.`,
    "",
  );
  writeFileSync(join(FOLDER, CURRENT, "database.json.gz"), gzipSync(JSON.stringify(stored)));
});

const versionIn = (fixture, format) => Number(new RegExp(`${format}-(\\d+)`).exec(fixture)[1]);

it.each([
  ["schema", SCHEMA_VERSION],
  ["spool", FORMAT_VERSION],
])("has a fixture of every %s version, except for one unreleased version", (format, current) => {
  const recorded = new Set(readdirSync(FOLDER).map((fixture) => versionIn(fixture, format)));
  const released = recorded.has(current) ? current : current - 1;
  expect(recorded).toEqual(new Set(Array.from({ length: released }, (_, i) => i + 1)));
});

describe.each(readdirSync(FOLDER))("%s", (version) => {
  const stored = fixtureAt(FOLDER, version, "database.json.gz");

  it("was made by migrations that are still as they were", () => {
    const tablesOf = (statements) => statements.filter((each) => !each.startsWith("CREATE OR REPLACE VIEW"));
    const then = tablesOf(stored.migrations);
    expect(tablesOf(migrationStatements(0, SINGLE_SERVER)).slice(0, then.length)).toEqual(then);
    // A changed view reaches a database only with a new schema version.
    if (versionIn(version, "schema") === SCHEMA_VERSION)
      expect(migrationStatements(0, SINGLE_SERVER)).toEqual(stored.migrations);
  });

  it("has a database that opens whole", async () => {
    const address = await databaseOf(stored);

    // ClickHouse 25.8 infers another key type for schema 1's maps. No release with that schema ran on it.
    const type = process.env.TEST_OLDEST_CLICKHOUSE
      ? "replace(type, 'Map(LowCardinality(String)', 'Map(String')"
      : "type";
    const types = () =>
      asWriter(address, `SELECT table, name, ${type} FROM system.columns WHERE database = currentDatabase()`).then(
        String,
      );
    const typesThen = (await types()).split("\n");

    const collector = await startCollector({ address });
    expect(stored.views.runs).toMatchObject([{ model_calls: 3, verdict: "fail" }]);
    expect(await views(collector)).toMatchObject(stored.views);
    if (versionIn(version, "schema") < 3) {
      await expect.poll(collector.output, { timeout: 30_000 }).toContain("uses its partitioned copy");
      expect(await views(collector)).toMatchObject(stored.views);
    }
    expect((await types()).split("\n")).toEqual(expect.arrayContaining(typesThen));
    // Rewriting every part would hold up erasures for hours.
    const mutations = "SELECT command FROM system.mutations WHERE database = currentDatabase()";
    expect(String(await asWriter(address, mutations))).toBe("");
    expect((await collector.get(`/api/v1/runs/${TRACE}`)).steps.map((step) => step.content.output)).toContain(
      "Error: no such order",
    );
    expect(await collector.sql("SELECT attributes FROM runs")).toEqual([{ attributes: {} }]);
    const search = () => collector.get("/api/v1/runs?from=2026-01-01&text=no+such+order");
    if (versionIn(version, "schema") < 3) {
      expect(await search()).toMatchObject({ total: 0, coverage: { needs_relabel: 1 } });
      await collector.api("/api/v1/relabel", { from: "2026-01-01" });
    }
    expect((await search()).total).toBe(1);
  });

  it("has a spool that drains whole", async () => {
    const data = scratch();
    cpSync(join(FOLDER, version, "spool"), join(data, "spool"), { recursive: true });
    const { spans, logs, runs } = await views(await startCollector({ data, config }));
    expect({ spans, logs }).toMatchObject({ spans: stored.views.spans, logs: stored.views.logs });
    expect(runs).toMatchObject([{ model_calls: 3, verdict: "fail", user_id: "user-1" }]);
  });
});

// The fixture has the tables of the release with schema 2, after it received spans in dialects that it did not know.
it("relabels what an earlier release misread, or did not recognise at all", async () => {
  const tables = fixtureAt("test/fixtures/misread-by-schema-2.json.gz");
  const address = await databaseOf({ ...fixtureAt(FOLDER, "schema-2-spool-2", "database.json.gz"), tables });
  const collector = await startCollector({ address, config });
  const runs = async () =>
    Object.fromEntries((await collector.sql("SELECT * FROM runs")).map((run) => [run.service, run]));
  const before = await runs();
  expect(before).toMatchObject({ "running-totals": { input_tokens: 3200 }, "setup-only": { model_calls: 1 } });
  expect(before["no-run"]).toBeUndefined();

  const { stdout } = await collector.cli("relabel", "--from", "2024-01-01", "--json");
  expect(JSON.parse(stdout)).toMatchObject({ relabelled: 6, expired: 0, faulty: 0 });
  const after = await runs();
  expect(after).toMatchObject({
    "no-run": { model_calls: 1, tool_calls: 1, input_tokens: 1000, ending: "normal" },
    "not-a-model-call": { model_calls: 1, unmetered_calls: 0 },
    "running-totals": { input_tokens: 2200, tool_calls: 1 },
    "conversation-id": { conversation_id: "thread-7" },
    "cache-count-name": { cache_write_tokens: 9000 },
    "gateway-bill": { cost_usd: 0.0112 },
  });
  expect(after["setup-only"]).toBeUndefined();
  const { steps } = await collector.get(`/api/v1/runs/${after["no-run"].run_id}`);
  expect(steps.map((step) => step.content.output)).toContain('{"status":"sent"}');
});
