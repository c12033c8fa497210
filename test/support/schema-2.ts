/** Databases as the release with schema 2 left them. */
import { onTestFinished } from "vitest";
import { Database } from "../../src/store/database.ts";
import { localTable, SINGLE_SERVER } from "../../src/store/layout.ts";
import { recordsAndRuns } from "../../src/store/migrations/001-records-and-runs.ts";
import { contentPieces } from "../../src/store/migrations/002-content-pieces.ts";
import { DEFAULT_RETENTION, EXPIRING } from "../../src/store/retention.ts";

/** A connection that is closed when the test ends. */
export function open(address) {
  const database = new Database(address);
  onTestFinished(() => database.close());
  return database;
}

/** With `retention: null`, it stops before the TTLs and the history row, as that release did on ClickHouse 25.8. */
export async function createSchema2(address, { retention = DEFAULT_RETENTION, layout = SINGLE_SERVER } = {}) {
  await open({ ...address, database: "system" }).command(`CREATE DATABASE ${address.database}`);
  const database = open(address);
  await database.command(`
    CREATE TABLE schema_history (version UInt32, cluster String, retention String, applied_at DateTime64(6))
    ENGINE = MergeTree ORDER BY applied_at`);
  for (const statement of [...recordsAndRuns(layout), ...contentPieces(layout)]) await database.command(statement);
  if (!retention) return database;

  const after = (days) => `toDateTime(received_at) + INTERVAL ${days} DAY`;
  for (const [table, { period, content }] of Object.entries(EXPIRING)) {
    const days = retention[period];
    const contentDays = retention.content_days < days ? retention.content_days : days + 2;
    const existing = (await database.rows(`DESCRIBE ${table}`)).map(({ name }) => name);
    const columns = Object.entries(content)
      .filter(([name]) => existing.includes(name))
      .map(([name, type]) => `MODIFY COLUMN ${name} ${type} TTL ${after(contentDays)}`);
    await database.command(
      `ALTER TABLE ${localTable(table, layout)} ${columns}, MODIFY TTL ${after(days)}`,
      {},
      { materialize_ttl_after_modify: 0 },
    );
  }
  await database.command("INSERT INTO schema_history SELECT 2, {cluster:String}, {retention:String}, now64(6)", {
    cluster: layout.cluster ?? "",
    retention: JSON.stringify(retention),
  });
  return database;
}

/** The days in the TTLs of a table's rows and of its content. */
export async function ttlsOf(database, table) {
  const [{ statement }] = await database.rows(`SHOW CREATE TABLE ${table}`);
  const [columns, engine] = statement.split("\nENGINE");
  const days = (text) => [...new Set([...text.matchAll(/toIntervalDay\((\d+)\)/g)].map((match) => Number(match[1])))];
  return { rows: days(engine)[0], content: days(columns).join() };
}
