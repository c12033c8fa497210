import { readdirSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, afterEach, beforeAll, expect, inject, it, vi } from "vitest";
import { createBackup } from "../../src/store/backup.ts";
import { Database } from "../../src/store/database.ts";
import { SINGLE_SERVER } from "../../src/store/layout.ts";
import { migrate, SCHEMA_VERSION } from "../../src/store/migrate.ts";
import { recordsAndRuns } from "../../src/store/migrations/001-records-and-runs.ts";
import { contentPieces } from "../../src/store/migrations/002-content-pieces.ts";
import { restoreDatabases } from "../../src/store/restore.ts";
import { Storage } from "../../src/store/storage.ts";
import { newDatabase } from "../support/collector.ts";

const server = new Database({ ...inject("clickhouse"), database: "system" });
afterAll(() => server.close());
afterEach(() => vi.restoreAllMocks());

/** Each restore takes about a second, so outside CI only the first case of such a list runs. */
const allInCi = (cases) => (process.env.CI ? cases : cases.slice(0, 1));

const restoreBackup = async (address, options) => (await restoreDatabases([{ address, options }]))[0];

async function execute(address, ...statements) {
  const database = new Database(address);
  for (const statement of statements) await database.command(statement);
  await database.close();
}

const insertRun = (id) =>
  `INSERT INTO stored_runs (run_id, trace_id, started_at, received_at) VALUES ('${id}', '${id}', now(), now())`;

async function databaseWith(runId, retention = {}) {
  const address = newDatabase();
  await migrate(address, null, retention);
  await execute(address, insertRun(runId));
  return address;
}

async function backupOf(address) {
  const location = { name: address.database };
  await createBackup(address, location);
  return { location, source: address.database, replace: true };
}

const column = async (sql) => (await server.rows(sql)).map((row) => Object.values(row)[0]);
const runsOf = ({ database }) => column(`SELECT run_id FROM ${database}.runs`);
const databasesOf = ({ database }) => column(`SELECT name FROM system.databases WHERE name LIKE '${database}%'`);
const runsTtlOf = async ({ database }) =>
  (await column(`SELECT engine_full FROM system.tables WHERE database = '${database}' AND name = 'stored_runs'`))[0];

async function expectUntouched(target) {
  expect([await runsOf(target), await databasesOf(target)]).toEqual([["earlier"], [target.database]]);
}

let backup;
let untouched;
beforeAll(async () => {
  const source = await databaseWith("restored", { runs_days: 900 });
  await execute(
    source,
    "CREATE TABLE notes (text String) ENGINE = MergeTree ORDER BY text",
    "INSERT INTO notes VALUES ('kept')",
    "CREATE VIEW `my notes` AS SELECT text FROM notes",
  );
  backup = await backupOf(source);
  await server.command(`DROP DATABASE ${source.database}`);
  untouched = await databaseWith("earlier");
});

it("replaces data only when told to, and brings the backup's retention, tables and views", async () => {
  const target = await databaseWith("earlier", { runs_days: 5 });
  await expect(restoreBackup(target, { ...backup, replace: false })).rejects.toThrow("already holds data");
  await expectUntouched(target);

  expect(await restoreBackup(target, backup)).toEqual({ runs: 1, schemaVersion: SCHEMA_VERSION });
  await migrate(target, null, {});
  expect([await runsOf(target), await databasesOf(target)]).toEqual([["restored"], [target.database]]);
  expect(await runsTtlOf(target)).toContain("toIntervalDay(900)");
  expect(await column(`SELECT * FROM ${target.database}.\`my notes\``)).toEqual(["kept"]);
});

it.each(allInCi([2, 1]))("migrates a backup of schema %i that was made with BACKUP DATABASE", async (version) => {
  const source = newDatabase();
  await server.command(`CREATE DATABASE ${source.database}`);
  await execute(
    source,
    ...[recordsAndRuns, contentPieces].slice(0, version).flatMap((migration) => migration(SINGLE_SERVER)),
    "CREATE VIEW runs AS SELECT run_id FROM stored_runs",
    `CREATE TABLE schema_history (version UInt32, cluster String, retention String, applied_at DateTime64(6))
     ENGINE = MergeTree ORDER BY applied_at`,
    `INSERT INTO schema_history VALUES (${version}, '', '{"content_days":30,"spans_days":30,"runs_days":900}', now())`,
    "ALTER TABLE stored_runs MODIFY TTL toDateTime(received_at) + INTERVAL 900 DAY",
    insertRun("old"),
    `BACKUP DATABASE ${source.database} TO File('${source.database}')`,
  );
  await server.command(`DROP DATABASE ${source.database} SYNC`);
  const options = { location: { name: source.database }, source: source.database, replace: false };
  expect(await restoreBackup(source, options)).toEqual({ runs: 1, schemaVersion: version });
  expect(await column(`SELECT max(version) FROM ${source.database}.schema_history`)).toEqual([SCHEMA_VERSION]);
  expect(await column(`SELECT trace_id FROM ${source.database}.runs`)).toEqual(["old"]);
  expect(await runsTtlOf(source)).toContain("toIntervalDay(900)");
});

it.each([
  ["a newer release", `${SCHEMA_VERSION + 1}, ''`, "restore it with a newer Runlight"],
  ["a cluster's node", `${SCHEMA_VERSION}, 'main'`, "does not back up or restore a cluster"],
])("refuses the backup of %s", async (_, values, message) => {
  const source = newDatabase();
  await server.command(`CREATE DATABASE ${source.database}`);
  await execute(
    source,
    "CREATE TABLE schema_history (version UInt32, cluster String) ENGINE = MergeTree ORDER BY version",
    `INSERT INTO schema_history VALUES (${values})`,
  );
  await expect(restoreBackup(untouched, await backupOf(source))).rejects.toThrow(message);
  await expectUntouched(untouched);
});

const flipByte = (file) =>
  writeFileSync(
    file,
    readFileSync(file).map((byte, i) => (i === 40 ? ~byte : byte)),
  );

const DAMAGE = [
  ["changed", flipByte],
  ["cut short", (file) => truncateSync(file, statSync(file).size - 1)],
  ["missing", rmSync],
];

it.each(allInCi(DAMAGE))("refuses a backup in which a file is %s", async (_, damage) => {
  const options = await backupOf(await databaseWith("damaged"));
  const [serverFolder] = await column("SELECT path FROM system.disks WHERE name = 'default'");
  const runs = join(serverFolder, "../backups", options.location.name, "data", options.source, "stored_runs");
  damage(join(runs, readdirSync(runs)[0], "data.bin"));
  await expect(restoreBackup(untouched, options)).rejects.toThrow(/^[^\n]*the backup (is|may be) damaged[^\n]*$/);
  await expectUntouched(untouched);
});

/** Calls `intercept` with each statement, before ClickHouse gets it. */
function beforeEachStatement(intercept) {
  for (const method of ["command", "rows"]) {
    const original = Database.prototype[method];
    vi.spyOn(Database.prototype, method).mockImplementation(async function (sql, ...rest) {
      await intercept(sql);
      return original.call(this, sql, ...rest);
    });
  }
}

const STEPS = {
  "the views": /structure_only/,
  "the renaming of the copy": /^RENAME DATABASE \w+_restoring/,
  "the commit": /^RENAME DATABASE \w+_replaced TO \w+_restoring/,
  "the copy": /^RESTORE DATABASE/,
};

it.each(allInCi(Object.keys(STEPS)))("leaves the database as it was after an error in %s", async (step) => {
  beforeEachStatement((sql) => STEPS[step].test(sql) && Promise.reject(new Error("the disk is full")));
  await expect(restoreBackup(untouched, backup)).rejects.toThrow("the disk is full");
  await expectUntouched(untouched);
});

it.each(allInCi(Object.keys(STEPS).slice(0, -1)))(
  "keeps the data, and collectors out, if killed before %s",
  async (step) => {
    let killed = false;
    beforeEachStatement((sql) => {
      killed ||= STEPS[step].test(sql);
      if (killed) throw new Error("killed");
    });
    await expect(restoreBackup(untouched, backup)).rejects.toThrow("killed");
    vi.restoreAllMocks();

    const storage = new Storage({ writers: [untouched], reader: untouched, cluster: null, retention: {} });
    await expect(storage.layout()).rejects.toThrow('run "runlight restore" again');
    // Even a restore that then fails puts the earlier data back first.
    await expect(restoreBackup(untouched, { ...backup, location: { name: "absent" } })).rejects.toThrow("no finished");
    await expectUntouched(untouched);
    expect(await storage.layout()).toEqual(SINGLE_SERVER);
    await storage.close();
  },
);

it("keeps data that a collector stores while the backup is being copied", async () => {
  const target = newDatabase();
  await migrate(target, null, {});
  beforeEachStatement((sql) => /^CHECK TABLE/.test(sql) && execute(target, insertRun("earlier")));
  await expect(restoreBackup(target, { ...backup, replace: false })).rejects.toThrow("already holds data");
  expect(new Set(await runsOf(target))).toEqual(new Set(["earlier"]));
});

it("lets a first migration end before the swap, so that it cannot reset the backup's retention", async () => {
  const target = newDatabase();
  let restoring;
  beforeEachStatement(async (sql) => {
    if (restoring || !/MODIFY TTL/.test(sql)) return;
    restoring = restoreBackup(target, { ...backup, replace: false });
    await Promise.race([restoring, sleep(2000)]);
  });
  await migrate(target, null, {});
  expect(await restoring).toMatchObject({ runs: 1 });
  expect(await runsTtlOf(target)).toContain("toIntervalDay(900)");
});

it("leaves the staging database alone while ClickHouse runs an earlier restore", async () => {
  const session_id = `${untouched.database}_restoring`;
  const endless = `SELECT sum(sleepEachRow(0.1)) AS ${session_id} FROM numbers(10000) SETTINGS max_block_size = 1`;
  const earlier = server.command(endless, {}, { session_id }).catch(String);
  const isEarlier = `startsWith(query, '${endless}')`;
  await expect.poll(() => column(`SELECT 1 FROM system.processes WHERE ${isEarlier}`)).toHaveLength(1);
  await expect(restoreBackup(untouched, backup)).rejects.toThrow("still running another restore");
  await server.command(`KILL QUERY WHERE ${isEarlier}`);
  expect(await earlier).toContain("cancelled");
});
