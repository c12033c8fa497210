import { once } from "node:events";
import { createServer } from "node:http";
import { describe, expect, it, onTestFinished } from "vitest";
import { migrate } from "../../src/store/migrate.ts";
import { newDatabase, runlight, scratch, startCollector } from "../support/collector.ts";
import { chatSpan } from "../support/records.ts";
import { createSchema2, open, ttlsOf } from "../support/schema-2.ts";

const LONG = { content_days: 90, spans_days: 365, runs_days: 900 };
const ttls = async (database) => [await ttlsOf(database, "stored_records"), await ttlsOf(database, "stored_runs")];
const addRun = (database, daysAgo = 0) =>
  database.command(`
    INSERT INTO stored_runs (run_id, started_at, received_at)
    SELECT '${daysAgo}', now() - INTERVAL ${daysAgo} DAY AS time, time`);
const mutations = (database) =>
  database.rows("SELECT table FROM system.mutations WHERE database = currentDatabase() ORDER BY table");

describe("a node without the history of the schema", () => {
  it.each([
    LONG,
    { content_days: 90, spans_days: 10, runs_days: 200 },
    { content_days: 90, spans_days: 200, runs_days: 10 },
    { content_days: 500, spans_days: 500, runs_days: 500 },
  ])("keeps the retention %j, and rewrites no part", async (retention) => {
    const address = newDatabase();
    const database = await createSchema2(address, { retention });
    await addRun(database);
    const before = await ttls(database);
    // The first start reads the TTLs that schema 2 wrote, and the second reads those of this release.
    for (let start = 0; start < 2; start++) {
      await database.command("DROP TABLE schema_history SYNC");
      await migrate(address, null, {});
      expect(await ttls(database)).toEqual(before);
      expect(await database.rows("SELECT retention FROM schema_history")).toEqual([
        { retention: JSON.stringify(retention) },
      ]);
    }
    expect(await mutations(database)).toEqual([]);
  });

  it("refuses a newer schema", async () => {
    const address = newDatabase();
    await migrate(address, null, {});
    const database = open(address);
    const [{ comment }] = await database.rows(
      "SELECT comment FROM system.tables WHERE database = currentDatabase() AND name = 'stored_records'",
    );
    await database.command(`ALTER TABLE stored_records MODIFY COMMENT '${comment.replace(/\d+/, "99")}'`);
    await database.command("DROP TABLE schema_history SYNC");
    await expect(migrate(address, null, {})).rejects.toThrow("schema version 99");
  });
});

it("believes the tables over a history that another node has outdated, and changes only what the config names", async () => {
  const address = newDatabase();
  await migrate(address, null, LONG);
  const database = open(address);
  await addRun(database);
  await database.command(
    `INSERT INTO schema_history SELECT 3, '', '{"content_days":1,"spans_days":1,"runs_days":1}', now64(6)`,
  );
  await migrate(address, null, { runs_days: 100 });
  expect(await ttls(database)).toEqual([
    { rows: 365, content: "90" },
    { rows: 100, content: "90" },
  ]);
  expect(await mutations(database)).toEqual([{ table: "stored_alert_events" }, { table: "stored_runs" }]);
});

it("leaves a TTL that an operator has rewritten until the config names its period", async () => {
  const address = newDatabase();
  const database = await createSchema2(address);
  await addRun(database);
  await database.command("ALTER TABLE stored_runs MODIFY TTL toDateTime(received_at) + INTERVAL 7 YEAR");
  await migrate(address, null, { content_days: 5 });
  expect(await ttlsOf(database, "stored_runs")).toEqual({ rows: undefined, content: "5" });
  await migrate(address, null, { runs_days: 50 });
  expect(await ttlsOf(database, "stored_runs")).toEqual({ rows: 50, content: "5" });
});

it("keeps the codecs and settings of the columns whose TTL it sets", async () => {
  const address = newDatabase();
  await migrate(address, null, {});
  const [{ statement }] = await open(address).rows("SHOW CREATE TABLE stored_records");
  expect(statement).toMatch(
    /`observation` String CODEC\(ZSTD\(3\)\) TTL .* SETTINGS \(min_compress_block_size = 4194304/,
  );
});

it("drops runs a month at a time, and none before its time", async () => {
  const address = newDatabase();
  await migrate(address, null, {});
  const database = open(address);
  await database.command("ALTER TABLE stored_runs MODIFY SETTING merge_with_ttl_timeout = 0");
  for (const daysAgo of [399, 432]) await addRun(database, daysAgo);
  await database.command(`
    INSERT INTO stored_runs (run_id, started_at, received_at)
    SELECT 'month', toDateTime('2040-01-01', 'UTC') + INTERVAL number DAY AS time, time FROM numbers(31)`);
  await expect
    .poll(() => database.rows("SELECT run_id FROM stored_runs WHERE run_id != 'month'"), { timeout: 30_000 })
    .toEqual([{ run_id: "399" }]);
  expect(
    await database.rows(`
      SELECT rows, toBool(delete_ttl_info_min = delete_ttl_info_max) AS expiresAtOnce
      FROM system.parts
      WHERE database = currentDatabase() AND table = 'stored_runs' AND active AND rows > 1`),
  ).toEqual([{ rows: 31, expiresAtOnce: true }]);
});

it("finishes the migration that the last release began on ClickHouse 25.8", async () => {
  const address = newDatabase();
  const database = await createSchema2(address, { retention: null });
  const collector = await startCollector({ address });
  await collector.send([chatSpan()]);
  await collector.flush();
  expect(await collector.sql("SELECT model_calls FROM runs")).toEqual([{ model_calls: 1 }]);
  expect(await ttls(database)).toEqual([
    { rows: 30, content: "32" },
    { rows: 400, content: "30" },
  ]);
  await expect.poll(collector.output, { timeout: 30_000 }).toContain("uses its partitioned copy");
  await collector.stop();
});

it.each(["25.7.9.1", "24.12.1.1"])("refuses ClickHouse %s at start", async (version) => {
  const reply = `{"meta": [{"name": "version"}], "data": [\n\t\t["${version}"]\n], "rows": 1}`;
  const server = createServer((_, response) => response.end(reply));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  const url = `http://127.0.0.1:${server.address().port}`;
  const { code, stderr } = await runlight(["serve", "--data", scratch(), "--port", "0", "--clickhouse", url]);
  expect(code).toBe(2);
  expect(stderr).toContain(`${url} is ClickHouse ${version}, and Runlight needs ClickHouse 25.8 or later`);
});

it.runIf(process.env.TEST_OLDEST_CLICKHOUSE)("is tested on the oldest ClickHouse that it accepts", async () => {
  const [{ version }] = await open({ ...newDatabase(), database: "system" }).rows("SELECT version() AS version");
  expect(version).toMatch(/^25\.8\./);
});
