import { afterAll, beforeAll, expect, it } from "vitest";
import { UnavailableError } from "../../src/store/clickhouse-errors.ts";
import { Database } from "../../src/store/database.ts";
import { ReadOnlySql } from "../../src/store/read-only-sql.ts";
import { QueryError } from "../../src/store/sql-guard.ts";
import { newDatabase } from "../support/collector.ts";

const address = newDatabase();
const [OWN, OTHER] = [address.database, newDatabase().database];
const server = new Database({ ...address, database: "system" });
// This user may read every database, so only the guard keeps them apart.
const sql = new ReadOnlySql(address);
afterAll(() => Promise.all([server.close(), sql.close()]));

beforeAll(async () => {
  await server.command(`CREATE DATABASE ${OWN}`);
  await server.command(`CREATE VIEW ${OWN}.own AS SELECT 1 AS n`);
  await sql.run("SELECT 1");
  await server.command(`CREATE DATABASE ${OTHER}`);
  await server.command(`CREATE VIEW ${OTHER}.payroll AS SELECT 1 AS salary`);
  await server.command(`CREATE VIEW ${OTHER}.by_id AS SELECT {id:UInt8} AS salary`);
});

it.each([
  "SELECT * FROM DB.payroll",
  'SELECT * FROM "DB" /* */ . `payroll` AS own',
  "SELECT * FROM own JOIN DB.payroll ON n = salary",
  "SELECT (SELECT salary FROM DB.payroll)",
  "SELECT * FROM DB.by_id(id = 1)",
  "SELECT 1 IN DB.payroll",
  "SELECT 1 GLOBAL NOT IN (DB.payroll)",
  "SELECT nullIn(1, DB.payroll) FROM own AS DB",
  "WITH DB.payroll AS p SELECT 1 IN p",
  "SELECT (1 AS `a)\nb`) IN DB.payroll",
  "DESCRIBE DB.payroll",
  "EXPLAIN SELECT * FROM DB.payroll",
  "SHOW TABLES FROM DB",
  "SHOW TABLES IN `DB`",
])("refuses a database that was created after the start, in %s", async (text) => {
  await expect(sql.run(text.replaceAll("DB", OTHER))).rejects.toThrow(`the database ${OTHER} is not Runlight's`);
});

it.each(["SHOW DATABASES", "SHOW COLUMNS FROM DB.payroll", "SHOW CREATE DB.payroll", "EXISTS DB.payroll"])(
  "refuses the statement %s",
  (text) => expect(sql.run(text.replace("DB", OTHER))).rejects.toThrow(/^only SELECT/),
);

it.each([
  "SELECT n FROM DB.own",
  "SELECT DB.own.n FROM `DB`.own",
  "SELECT 1 IN DB.own AS n",
  "SELECT o.n FROM DB.own AS o WHERE o.n IN own",
])("reads its own database in %s", async (text) => {
  expect((await sql.run(text.replaceAll("DB", OWN))).rows).toEqual([{ n: 1 }]);
});

it("lists and describes the tables of its own database", async () => {
  expect((await sql.run(`SHOW TABLES FROM ${OWN}`)).rows).toEqual([{ name: "own" }]);
  expect((await sql.run(`DESCRIBE ${OWN}.own`)).rows).toMatchObject([{ name: "n" }]);
});

it("checks a query again for each value of an Identifier parameter", async () => {
  for (const text of ["SELECT * FROM {db:Identifier}.{t:Identifier}", "SELECT 1 IN {db:Identifier}.{t:Identifier}"]) {
    expect((await sql.run(text, { db: OWN, t: "own" })).rows).toHaveLength(1);
    await expect(sql.run(text, { db: OTHER, t: "payroll" })).rejects.toThrow("is not Runlight's");
  }
});

it("refuses a query that passed before, once a name in it can mean another database", async () => {
  const later = newDatabase().database;
  const text = `SELECT 1 IN ${later}.list AS found FROM (SELECT [1] AS list) AS ${later}`;
  expect((await sql.run(text)).rows).toEqual([{ found: 1 }]);
  await server.command(`CREATE DATABASE ${later}`);
  await expect(sql.run(text)).rejects.toThrow("is not Runlight's");
});

it("does not pass on ClickHouse's suggestion of a table in another database", async () => {
  await expect(server.rows(`SELECT * FROM ${OWN}.payroll`)).rejects.toThrow(OTHER);
  const error = await sql.run("SELECT * FROM payroll").catch((error) => error);
  expect([error instanceof QueryError, error.message.includes(OTHER)]).toEqual([true, false]);
});

it("blames the query for a database that does not exist, unless that is its own", async () => {
  const error = await sql.run(`SELECT 1 IN ${OTHER.slice(0, -1)}.payroll`).catch((error) => error);
  expect([error instanceof QueryError, error.message.includes(OTHER)]).toEqual([true, false]);

  const dropped = newDatabase();
  const orphan = new ReadOnlySql(dropped);
  await server.command(`CREATE DATABASE ${dropped.database}`);
  await orphan.run("SELECT 1");
  await server.command(`DROP DATABASE ${dropped.database}`);
  await expect(orphan.run("SELECT 1").finally(() => orphan.close())).rejects.toThrow(UnavailableError);
});
