import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { freePort } from "../../src/store/embedded/server.ts";
import { MAX_ROWS, ReadOnlySql } from "../../src/store/read-only-sql.ts";
import { QueryError } from "../../src/store/sql-guard.ts";
import { scratch, useCollector } from "../support/collector.ts";
import { runSpans } from "../support/records.ts";

const NOTE = join(scratch(), "note.txt");
writeFileSync(NOTE, "not telemetry");
let visits = 0;
const elsewhere = createServer((_, reply) => reply.end(String(++visits))).listen(0, "127.0.0.1");
await once(elsewhere, "listening");
const HOST = `127.0.0.1:${elsewhere.address().port}`;
afterAll(() => elsewhere.close());
const embeddedPort = await freePort();

const FORBIDDEN = [
  "DROP VIEW runs",
  "INSERT INTO stored_runs (run_id) SELECT 'x'",
  "ALTER TABLE stored_runs DELETE WHERE 1",
  "SYSTEM STOP MERGES",
  "SELECT 1; DROP VIEW runs",
  "SELECT 1 SETTINGS max_execution_time = 0",
  "SELECT * FROM (SELECT 1 SETTINGS readonly = 0)",
  `SELECT 1 INTO OUTFILE '${NOTE}'`,
  `SELECT file('${NOTE}')`,
  `SELECT (SELECT \`file\` /* */ ('${NOTE}'))`,
  `WITH f AS (SELECT file('${NOTE}') AS text) SELECT * FROM f`,
  `SELECT * APPLY file FROM (SELECT '${NOTE}')`,
  `SELECT * REPLACE (file('${NOTE}') AS dummy) FROM (SELECT 1 AS dummy)`,
  `SELECT arrayMap(file, ['${NOTE}'])`,
  `SELECT count() OVER (PARTITION BY throwIf(file('${NOTE}') = ''))`,
  `SELECT count() OVER w WINDOW w AS (ORDER BY file('${NOTE}'))`,
  `SELECT count() OVER (ROWS length(file('${NOTE}')) PRECEDING)`,
  `SELECT 1 AS n, '' AS text ORDER BY n WITH FILL TO 3 INTERPOLATE (text AS file('${NOTE}'))`,
  `SELECT number FROM numbers(1) ORDER BY number WITH FILL TO length(file('${NOTE}'))`,
  `SELECT * FROM numbers(length(file('${NOTE}')))`,
  `SELECT quantiles(length(file('${NOTE}')) / 100)(1)`,
  `SELECT * FROM format(Values, '(file(\\'${NOTE}\\'))')`,
  `EXPLAIN SYNTAX SELECT file('${NOTE}')`,
  `SELECT * FROM file('${NOTE}', LineAsString)`,
  `SELECT * FROM url('http://${HOST}', LineAsString)`,
  `DESCRIBE url('http://${HOST}')`,
  `SELECT '' IN url('http://${HOST}', LineAsString)`,
  `SELECT * FROM remote('${HOST}', system.one)`,
  `SELECT hasColumnInTable('${HOST}', 'system', 'one', 'dummy')`,
  "SELECT * FROM system.users",
  "SELECT * FROM `system` . `processes`",
  "SELECT 0 IN system.one",
  "SHOW TABLES FROM system",
  "SHOW DATABASES",
  "SHOW CLUSTERS",
  "SHOW SETTINGS LIKE '%'",
  `SHOW TABLES WHERE throwIf(file('${NOTE}') = '')`,
  `SHOW TABLES LIMIT length(file('${NOTE}'))`,
  `optimize = 1 SELECT * FROM url('http://${HOST}')`,
  "EXPLAIN INSERT INTO stored_runs (run_id) SELECT 'x'",
  "SELECT 1 FORMAT CSV",
];

describe.each([
  ["the embedded server", { address: null, args: ["--embedded-port", String(embeddedPort)] }],
  ["an external server that has only our writer", {}],
])("SQL on %s", (_, options) => {
  const collector = useCollector(options);
  const ask = async (sql, params) => {
    const reply = await collector.post("/api/v1/sql", { sql, params });
    return { status: reply.status, ...(await reply.json()) };
  };
  beforeAll(() => collector.send(runSpans()).then(() => collector.flush()));

  it("answers with typed columns, and numbers as numbers", async () => {
    expect(await ask("SELECT count() AS n, sum(input_tokens) AS tokens, NULL AS unknown FROM runs; ")).toEqual({
      status: 200,
      columns: [
        { name: "n", type: "UInt64" },
        { name: "tokens", type: "Nullable(UInt64)" },
        { name: "unknown", type: "Nullable(Nothing)" },
      ],
      rows: [{ n: 1, tokens: 200, unknown: null }],
      truncated: false,
    });
  });

  it.each([
    "SELECT count() FROM runs WHERE agent = 'file(x)' -- url(y)",
    "DESCRIBE steps",
    "SHOW TABLES",
    "-- the views\nshow tables not like 'stored%' limit 3",
    "SELECT r.agent, s.name FROM runs AS r JOIN steps s ON r.run_id = s.run_id WHERE r.agent IN ('a', 'b')",
    "WITH ids AS (SELECT run_id FROM runs) SELECT runs.agent FROM runs WHERE runs.run_id IN ids",
    "SELECT step.name, `step.kind` FROM stored_runs ARRAY JOIN step WHERE step.kind IN ('model')",
    "SELECT 'loop' IN r.labels, attributes.keys FROM runs r, spans",
    "EXPLAIN SELECT * FROM findings",
    "SELECT number FROM numbers(3)",
    "SELECT concat(agent, '!') AS url, 'a' AS file FROM runs ORDER BY url",
  ])("runs %s", async (sql) => expect(await ask(sql)).toMatchObject({ status: 200 }));

  it("binds values as text", async () => {
    const text = "x\\') OR 1=1 --\t\n";
    expect(
      (await ask("SELECT {text:String} AS text, {list:Array(String)} AS list", { text, list: [text] })).rows,
    ).toEqual([{ text, list: [text] }]);
  });

  it("says when it cuts a result", async () => {
    const { rows, truncated } = await ask("SELECT number FROM numbers(1000000000)");
    expect([rows.length, truncated]).toEqual([MAX_ROWS, true]);
  });

  it("cuts a result by its size too", async () => {
    const { rows, truncated } = await ask("SELECT repeat('x', 1000000) AS text FROM numbers(70)");
    expect([rows.length, truncated]).toEqual([67, true]);
  });

  it("gives the totals as the last row", async () => {
    const { rows } = await ask("SELECT count() AS n FROM numbers(4) GROUP BY number % 2 WITH TOTALS");
    expect(rows).toEqual([{ n: 2 }, { n: 2 }, { n: 4 }]);
  });

  it("runs read-only, with limits", async () => {
    const { rows } = await ask(
      "SELECT getSetting('readonly') AS r, getSetting('max_execution_time') AS s, getSetting('max_memory_usage') AS m",
    );
    expect(rows).toEqual([{ r: 1, s: 30, m: 2 ** 31 }]);
  });

  it("passes on ClickHouse's word about a mistake, also one after the first rows", async () => {
    expect(await ask("SELECT nope FROM runs")).toMatchObject({ status: 400, message: expect.stringContaining("nope") });
    expect(await ask("SELECT throwIf(number = 90000, 'late') FROM numbers(90001)")).toMatchObject({ status: 400 });
  });

  it.each(FORBIDDEN)("refuses %s", async (sql) => {
    const { status, message } = await ask(sql);
    expect([status, message?.includes("not telemetry"), visits]).toEqual([400, false, 0]);
  });

  it("refuses a forbidden name that comes as a parameter", async () => {
    expect((await ask("SELECT * FROM {db:Identifier}.one", { db: "system" })).status).toBe(400);
    expect((await ask("SELECT {f:Identifier}({path:String})", { f: "file", path: NOTE })).status).toBe(400);
    const path = `[file('${NOTE}')]`;
    expect(JSON.stringify(await ask("SELECT {path:Array(String)}", { path }))).not.toContain("not telemetry");
  });

  it.each(["CSV", "Null", "Pretty", "Native", "JSON", "Nonsense"])("says to remove FORMAT %s", async (format) => {
    for (const sql of ["SELECT 1", "SELECT 1 UNION ALL SELECT 2", "DESCRIBE runs", "EXPLAIN SELECT 1"]) {
      expect(await ask(`${sql} FORMAT ${format}`)).toMatchObject({
        status: 400,
        message: expect.stringContaining("remove the clause"),
      });
    }
  });

  it.each([
    ["SELECT (1", /position 8 /],
    ["\n  SELECT (1", /position 11 .*line 2, col 10\)/],
    ["SELECT '返金', (1\nFROM runs", /position 14 .*line 1, col 14\)/],
    ["-- note\nSELEC 1", /position 9: only SELECT/],
  ])("counts the position of the error in %j from its first character", async (sql, expected) => {
    expect((await ask(sql)).message).toMatch(expected);
  });

  it("keeps every digit of a long number on request, and for the command line", async () => {
    const sql = `SELECT max(2603192927274642682) AS id, [-toInt256(id) * 1000] AS list, max(7) AS small,
      max(toDecimal128('1234567890123456789.25', 2)) AS amount FROM numbers(1) GROUP BY number WITH TOTALS`;
    const exact = {
      id: "2603192927274642682",
      list: ["-2603192927274642682000"],
      small: 7,
      amount: "1234567890123456789.25",
    };
    expect((await collector.api("/api/v1/sql", { sql, exact_numbers: true })).rows).toEqual([exact, exact]);
    expect((await ask(sql)).rows[0].id).toBe(Number(exact.id));
    expect((await collector.cli("sql", sql)).stdout).toContain(exact.id);
  });

  if (options.address !== null) return;

  it("lists the views that the database has and the documentation describes", async () => {
    const names = (await collector.get("/api/v1/views")).views.map(({ name }) => name);
    expect((await collector.sql("SHOW TABLES")).map(({ name }) => name)).toEqual(expect.arrayContaining(names));
    const table = readFileSync("docs/sql.md", "utf8")
      .match(/^\| \[`.*?\]/gm)
      .join();
    expect(table.match(/\w+/g).sort()).toEqual(names);
  });

  it("says which placeholder of an edited library query cannot be filled", async () => {
    const run = (sql) => collector.api("/api/v1/queries/findings", { sql });
    await expect(run("SELECT {colour:String}")).rejects.toThrow(/^400.*no parameter colour/);
    await expect(run("SELECT {agent:DateTime64(3)}")).rejects.toThrow(/^400.*\{agent:String\}/);
  });

  it("works as well through a user whose profile is read-only", async () => {
    const { grafana } = JSON.parse(readFileSync(join(collector.data, "clickhouse", "passwords.json"), "utf8"));
    const sql = new ReadOnlySql({
      url: `http://127.0.0.1:${embeddedPort}`,
      username: "grafana",
      password: grafana,
      database: "runlight",
    });
    const { rows } = await sql.run("SELECT model_calls, toDateTime64(0, 3, 'UTC') AS time FROM runs");
    expect(rows).toEqual([{ model_calls: 2, time: "1970-01-01T00:00:00.000Z" }]);
    const late = "SELECT repeat('x', 100), throwIf(number = 90000) FROM numbers(90001)";
    await expect(sql.run(late)).rejects.toThrow(QueryError);
    // This user cannot tell the views to hide content, so a caller who is denied it gets nothing at all.
    await expect(sql.limitedTo({ content: false, audit: false })("SELECT 1")).rejects.toThrow("cannot hide it");
    await sql.close();
  });

  it("lets nobody in without a password", async () => {
    expect((await fetch(`http://127.0.0.1:${embeddedPort}/?query=SELECT+1`)).ok).toBe(false);
  });
});
