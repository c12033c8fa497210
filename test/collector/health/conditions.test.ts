import { spawnSync } from "node:child_process";
import { mkdirSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { builtFile } from "../../../collector/runtime/built-files.ts";
import { encodeJson } from "../../../src/otlp/encode-json.ts";
import { Database } from "../../../src/store/database.ts";
import { loadPasswords } from "../../../src/store/embedded/config-files.ts";
import { startEmbedded } from "../../../src/store/embedded/server.ts";
import { hasReadOnlyReplica } from "../../../src/store/health.ts";
import { BIN, newDatabase, scratch, startCollector } from "../../support/collector.ts";
import { faultyLink } from "../../support/faulty-link.ts";
import { chatSpan, runSpans } from "../../support/records.ts";

const soon = (read) => expect.poll(read, { timeout: 30_000, interval: 200 });
const textOf = async (collector, path) => (await collector.request(path)).text();

/** The disk that the tests run on may well be low. */
const conditionsOf = async (collector) =>
  (await collector.get("/api/v1/health")).conditions.filter(({ cause }) => !cause.endsWith("_disk_low"));
const causesOf = async (collector) => (await conditionsOf(collector)).map(({ cause }) => cause);

async function execute(address, ...statements) {
  const database = new Database(address);
  for (const statement of statements) await database.command(statement);
  await database.close();
}

async function started(options) {
  const collector = await startCollector(options);
  await collector.flush();
  return collector;
}

describe("a ClickHouse that refuses writes from the start", () => {
  let server;
  let passwords;
  beforeAll(async () => {
    const folder = scratch();
    mkdirSync(join(folder, "users.d"));
    writeFileSync(
      join(folder, "users.d", "owner.xml"),
      `<clickhouse><users><owner><password>owner-password</password><profile>default</profile>
        <grants><query>GRANT ALL ON runlight.*</query><query>GRANT TABLE ENGINE ON *</query>
        <query>GRANT SELECT ON system.events</query></grants></owner></users></clickhouse>`,
    );
    server = await startEmbedded({ folder, engineScript: builtFile("engine.js") });
    passwords = await loadPasswords(folder);
    await (await started({ address: server.writer })).stop();
  });
  afterAll(() => server?.stop());

  async function withForeignTable() {
    const address = newDatabase();
    await execute(
      { ...address, database: "system" },
      `CREATE DATABASE ${address.database}`,
      `CREATE TABLE ${address.database}.stored_records (trace_id String) ENGINE = Log`,
    );
    return address;
  }

  it.for([
    ["authentication", /user name or password/, () => ({ ...server.writer, password: "a-wrong-password" })],
    ["access_denied", /lacks a grant: `[A-Z ]+ ON runlight\./, () => server.reader],
    ["read_only", /is read-only/, () => ({ ...server.writer, username: "grafana", password: passwords.grafana })],
    ["migration_failed", /schema migration \([A-Z_]+\)/, withForeignTable],
  ])("shows %s everywhere before any span, and still spools", async ([cause, message, addressOf]) => {
    const address = await addressOf();
    const collector = await startCollector({ address });
    await soon(collector.output).toMatch(/Runlight is ready to accept spans, but CANNOT STORE.*What to do/s);
    expect(collector.output()).toContain(`"cause":"${cause}","kind":"refusal"`);
    const conditions = await conditionsOf(collector);
    expect(conditions).toMatchObject([{ cause, kind: "refusal", message: expect.stringMatching(message) }]);
    expect(await textOf(collector, "/metrics")).toContain(`runlight_condition{cause="${cause}",kind="refusal"} 1`);
    const ready = await collector.request("/readyz");
    expect([ready.status, await ready.text()]).toEqual([200, `accepting spans, but not storing them: ${cause}\n`]);
    await collector.send(runSpans());
    expect(collector.output() + JSON.stringify(conditions)).not.toContain(address.password);
    await collector.stop("SIGKILL");
  });

  // The embedded server has no Keeper, so this shows only that the query is valid.
  it("finds no read-only replica on a server without replicas", async () => {
    const database = new Database(server.writer);
    expect(await hasReadOnlyReplica(database, { cluster: "main", replicated: true })).toBe(false);
    await database.close();
  });

  it("leaves ClickHouse's disks unknown without the grant, and names the grant once", async () => {
    const collector = await started({ address: { ...server.writer, username: "owner", password: "owner-password" } });
    expect(await causesOf(collector)).toEqual([]);
    const metrics = await textOf(collector, "/metrics");
    expect(metrics).toMatch(/^runlight_disk_free_bytes\{owner="collector",disk="data"\} [1-9]/m);
    expect(metrics).not.toContain('owner="clickhouse"');
    expect(collector.output().match(/SELECT ON system\.disks/g)).toHaveLength(1);
    await collector.stop("SIGKILL");
  });
});

it("notices a refusal while it is idle, and the recovery", async () => {
  const collector = await started();
  await collector.send(runSpans());
  await collector.flush();
  expect([await causesOf(collector), await textOf(collector, "/readyz")]).toEqual([[], "ok\n"]);
  expect(await textOf(collector, "/metrics")).toMatch(
    /^runlight_disk_size_bytes\{owner="clickhouse",disk="default"\} [1-9]/m,
  );

  const setting = (text) => `ALTER TABLE stored_runs MODIFY SETTING ${text}`;
  for (const [cause, ...statements] of [
    ["too_many_parts", setting("parts_to_throw_insert = 1")],
    ["missing_table", setting("parts_to_throw_insert = 3000"), "DROP TABLE failed_analyses SYNC"],
  ]) {
    await execute(collector.address, ...statements);
    await soon(() => causesOf(collector)).toEqual([cause]);
  }

  // This follows the advice for a missing table. The second collector stands for the restart.
  expect((await conditionsOf(collector))[0]).toMatchObject({
    message: expect.stringContaining("`failed_analyses`"),
    advice: expect.stringContaining("drop the table `schema_history`"),
  });
  await execute(collector.address, "DROP TABLE schema_history SYNC");
  await (await started({ address: collector.address })).stop("SIGKILL");
  await soon(() => causesOf(collector)).toEqual([]);
  await soon(collector.output).toContain("The condition missing_table has ended, and runs are stored again.");
  expect(await textOf(collector, "/metrics")).not.toMatch(/^runlight_condition.*kind="refusal"\} 1/m);
  expect(await collector.sql("SELECT count() AS n FROM runs")).toEqual([{ n: 1 }]);
  await collector.stop("SIGKILL");
});

it("tells the CLI and the MCP server about runs that ClickHouse refuses, without quoting them", async () => {
  const keys = { RUNLIGHT_ADMIN_KEYS: "admin", RUNLIGHT_INGEST_KEYS: "sender" };
  const collector = await started({ env: keys, key: "admin" });
  // The error quotes the agent's name. It comes from the analysis thread, and only when there are rows.
  await execute(collector.address, "ALTER TABLE stored_runs ADD CONSTRAINT picky CHECK NOT match('a', agent)");
  const file = join(scratch(), "spans.json");
  writeFileSync(file, encodeJson("span", runSpans({ agent: "(private-words" })));

  const warning = /^warning: New runs are not being stored, and this needs a person.*CANNOT_COMPILE_REGEXP/m;
  expect(await collector.cli("import", file)).toMatchObject({ code: 0, stderr: expect.stringMatching(warning) });
  const listed = await collector.cli("runs", "--json");
  expect([listed.code, JSON.parse(listed.stdout).total, listed.stderr]).toEqual([0, 0, expect.stringMatching(warning)]);

  const assistant = new Client({ name: "test", version: "1" });
  const env = { RUNLIGHT_URL: collector.url, RUNLIGHT_API_KEY: "admin" };
  await assistant.connect(new StdioClientTransport({ command: process.execPath, args: [BIN, "mcp"], env }));
  const listRuns = async () => (await assistant.callTool({ name: "list_runs", arguments: {} })).content;
  expect((await listRuns())[1].text).toMatch(/may be incomplete.*not being stored/);

  const headerFor = async (key) =>
    (await collector.post("/api/v1/flush", {}, { authorization: `Bearer ${key}` })).headers.get("runlight-warning");
  expect([await headerFor("sender"), await headerFor("wrong")]).toEqual([expect.stringContaining("not being"), null]);
  await soon(collector.output).toContain("analysing runs failed, and will be retried: CANNOT_COMPILE_REGEXP");
  expect(collector.output() + JSON.stringify(await conditionsOf(collector))).not.toContain("private-words");

  await execute(collector.address, "ALTER TABLE stored_runs DROP CONSTRAINT picky");
  await collector.flush();
  await soon(() => causesOf(collector)).toEqual([]);
  expect(await listRuns()).toEqual([{ type: "text", text: expect.stringContaining('"total":1') }]);
  await assistant.close();
  await collector.stop("SIGKILL");
});

it("tells an outage from a refusal", async () => {
  const link = await faultyLink(newDatabase());
  link.set("down");
  const collector = await startCollector({ address: link.address });
  expect(await conditionsOf(collector)).toMatchObject([{ cause: "unreachable", kind: "outage" }]);
  link.set("up");
  await soon(() => causesOf(collector)).toEqual([]);
  await collector.stop("SIGKILL");
});

it("names a restore that was interrupted", async () => {
  const address = newDatabase();
  await execute({ ...address, database: "system" }, `CREATE DATABASE ${address.database}_replaced`);
  const collector = await startCollector({ address });
  expect(await conditionsOf(collector)).toMatchObject([{ cause: "restoring", kind: "outage" }]);
  await collector.stop("SIGKILL");
});

it("warns of records that are set aside, and calls it a refusal once no record gets through", async () => {
  const collector = await started();
  await execute(collector.address, "ALTER TABLE stored_records ADD CONSTRAINT picky CHECK name != 'poison'");
  const causesAfter = async (...names) => {
    for (const name of names) await collector.send([chatSpan({ name })]).then(() => collector.flush());
    return causesOf(collector);
  };
  expect(await causesAfter("poison")).toEqual(["records_set_aside"]);
  expect(await causesAfter("poison", "poison")).toEqual(["rows_rejected", "records_set_aside"]);
  expect(await causesAfter("fine")).toEqual(["records_set_aside"]);

  await collector.stop("SIGKILL");
  const restarted = await startCollector({ address: collector.address, data: collector.data });
  expect(await causesOf(restarted)).toEqual(["records_set_aside"]);
  rmSync(join(collector.data, "spool", "refused"), { recursive: true });
  await soon(() => causesOf(restarted)).toEqual([]);
  await restarted.stop("SIGKILL");
});

it("warns of a trace whose analysis keeps failing, until it succeeds", async () => {
  const collector = await started();
  await execute(collector.address, "ALTER TABLE stored_runs ADD CONSTRAINT picky CHECK agent != 'poison'");
  const spans = runSpans({ agent: "poison" });
  await collector.send(spans);
  for (const _ of [1, 2, 3]) await collector.flush();
  await soon(() => conditionsOf(collector)).toMatchObject([
    { cause: "analysis_failing", kind: "warning", message: expect.stringContaining(spans[0].traceId) },
  ]);
  await execute(collector.address, "ALTER TABLE stored_runs DROP CONSTRAINT picky");
  await collector.flush();
  await soon(() => causesOf(collector)).toEqual([]);
  await collector.stop("SIGKILL");
});

it.runIf(process.env.CI === "true")("warns before a small disk is full, and recovers", async (context) => {
  const disk = scratch();
  context.skip(
    spawnSync("mount", ["-t", "tmpfs", "-o", "size=64m", "tmpfs", disk]).status !== 0,
    "cannot mount a tmpfs",
  );
  context.onTestFinished(() => void spawnSync("umount", ["-l", disk]));
  const collector = await started({ address: null, data: join(disk, "data") });
  const causes = async () => (await collector.get("/api/v1/health")).conditions.map(({ cause }) => cause);
  const leave = (name, bytes) => {
    const { bavail, bsize } = statfsSync(disk);
    writeFileSync(join(disk, name), Buffer.alloc(bavail * bsize - bytes));
  };
  expect(await causes()).toEqual([]);

  leave("first", 12 * 2 ** 20);
  await soon(causes).toEqual(["data_disk_low"]);
  expect(collector.output()).toMatch(/data folder has only 1[\d.]+ MiB of 64 MiB free/);
  await collector.send(runSpans());
  await collector.flush();

  leave("second", 0);
  await expect(collector.send(runSpans())).rejects.toThrow(/^503/);
  await soon(causes).toEqual(expect.arrayContaining(["clickhouse_disk_full", "spool_full", "data_disk_low"]));

  for (const name of ["first", "second"]) rmSync(join(disk, name));
  await soon(causes).toEqual([]);
  await collector.stop();
});
