import { afterAll, beforeAll, describe, expect, it, onTestFinished } from "vitest";
import { isBadData, isServerFault, SERVER_FAULT_CODES, UnavailableError } from "../../src/store/clickhouse-errors.ts";
import { Database } from "../../src/store/database.ts";
import { FAILED_WRITES_QUERY } from "../../src/store/embedded/failed-writes.ts";
import { ReadOnlySql } from "../../src/store/read-only-sql.ts";
import { readRows } from "../../src/store/row-binary/reader.ts";
import { newDatabase } from "../support/collector.ts";
import { faultyProxy } from "../support/faulty-link.ts";
import { all } from "../support/stored.ts";

const address = newDatabase();
const server = new Database({ ...address, database: "system" });
beforeAll(async () => {
  await server.command(`CREATE DATABASE ${address.database}`);
  await server.command(`CREATE TABLE ${address.database}.bytes (n UInt8) ENGINE = Memory`);
});
afterAll(() => server.close());

async function behindProxy() {
  const proxy = await faultyProxy(address);
  const [database, sql] = [new Database(proxy.address), new ReadOnlySql(proxy.address)];
  onTestFinished(() => Promise.all([database.close(), sql.close()]));
  return { proxy, database, sql };
}

const readBytes = async (database, query) => (await all(database.binaryRows(query, {}, (row) => row.uint8()))).flat();
const READERS = {
  "JSON rows": async ({ database }, query) => (await database.rows(query)).map(({ n }) => n),
  "binary rows": ({ database }, query) => readBytes(database, query),
  "read-only SQL": async ({ sql }, query) => (await sql.run(query)).rows.map(({ n }) => n),
};
// These values are also the bytes that frame binary rows.
const THREE_ROWS = "SELECT toUInt8(3 - number) AS n FROM numbers(3)";
const WRITES = {
  command: (database) => database.command("INSERT INTO bytes SELECT 1"),
  insert: (database) =>
    database.insert("bytes", { format: "RowBinaryWithNamesAndTypes", chunks: [Buffer.from("\x01\x01n\x05UInt8\x07")] }),
};

describe.each(Object.entries(READERS))("%s", (_, read) => {
  it("reads a whole reply and an empty result, without any of ClickHouse's headers", async () => {
    const link = await behindProxy();
    link.proxy.rewrite = () => ({ headers: {} });
    expect(await read(link, THREE_ROWS)).toEqual([3, 2, 1]);
    expect(await read(link, `${THREE_ROWS} WHERE 0`)).toEqual([]);
  });

  it("fails as an outage wherever the reply is cut", async () => {
    const link = await behindProxy();
    let whole = Buffer.alloc(0);
    link.proxy.rewrite = ({ body }) => {
      whole = body;
    };
    await read(link, THREE_ROWS);
    // Every byte of a binary reply, and both sides of every line end of a JSON reply but its last.
    const isCutPoint = (at) => whole.length < 20 || at === 0 || whole[at] === 10 || whole[at - 1] === 10;
    const lengths = [...whole.subarray(0, whole.at(-1) === 10 ? -1 : undefined).keys()].filter(isCutPoint);
    expect(lengths.length).toBeGreaterThan(9);
    for (const length of lengths) {
      link.proxy.rewrite = () => ({ body: whole.subarray(0, length) });
      await expect(read(link, THREE_ROWS), `cut at ${length}`).rejects.toThrow(UnavailableError);
    }
  });

  it.each([200, 502])("fails as an outage on a proxy's own page with the status %i", async (status) => {
    const link = await behindProxy();
    link.proxy.rewrite = () => ({ status, headers: {}, body: "<h1>Back soon</h1>\n" });
    await expect(read(link, THREE_ROWS)).rejects.toThrow(UnavailableError);
  });
});

it("fails on an error that follows the first rows", async () => {
  const { database } = await behindProxy();
  const wide = "SELECT repeat('x', 100), throwIf(number = 50000) FROM numbers(50001) SETTINGS max_block_size = 1000";
  await expect(database.rows(wide)).rejects.toMatchObject({ type: "FUNCTION_THROW_IF_VALUE_IS_NON_ZERO" });
  await expect(database.command(wide)).rejects.toMatchObject({ type: "FUNCTION_THROW_IF_VALUE_IS_NON_ZERO" });
  await expect(all(database.binaryRows(wide, {}, (row) => [row.string(), row.uint8()]))).rejects.toThrow(
    UnavailableError,
  );
});

it("does not take an error that a cut row quotes for ClickHouse's own", async () => {
  const { proxy, database } = await behindProxy();
  proxy.rewrite = ({ body }) => ({ body: body.subarray(0, body.indexOf("tail")) });
  const text = "__exception__\r\nCode: 27. DB::Exception: bad. (CANNOT_PARSE_INPUT) tail";
  await expect(database.rows("SELECT {text:String} AS text", { text })).rejects.toThrow(UnavailableError);
});

it("blames a row reader's exception on the reader only if the reply is complete", async () => {
  const read = (text) => all(readRows([Buffer.from(text)], (row) => JSON.parse(row.string())));
  await expect(read("\x01\x04{Code: 241")).rejects.toThrow(UnavailableError);
  await expect(read("\x01\x01{\x02\x03")).rejects.toThrow(SyntaxError);
});

describe.each(Object.entries(WRITES))("%s", (_, write) => {
  it("needs one request on a server, and a second on the embedded engine", async () => {
    const { proxy, database } = await behindProxy();
    await write(database);
    expect(proxy.queries.splice(0)).toEqual([expect.stringContaining("INSERT"), FAILED_WRITES_QUERY]);

    proxy.rewrite = ({ headers }) => ({ headers: { ...headers, "x-clickhouse-server-display-name": "server" } });
    await write(database);
    expect(proxy.queries).toHaveLength(1);
  });

  it.each([
    ["an empty 200 in place of every reply", () => ({ headers: {}, body: "" })],
    ["an empty 200 in place of its own reply", (_, query) => query.includes("INSERT") && { headers: {} }],
    ["a page in place of its reply", () => ({ body: "<h1>Back soon</h1>" })],
  ])("fails as an outage on %s", async (_, rewrite) => {
    const { proxy, database } = await behindProxy();
    proxy.rewrite = rewrite;
    await expect(write(database)).rejects.toThrow(UnavailableError);
  });

  it("works behind a proxy that drops every header, and asks about that once", async () => {
    const { proxy, database } = await behindProxy();
    proxy.rewrite = () => ({ headers: {} });
    await write(database);
    await write(database);
    expect(proxy.queries.filter((query) => !query.includes("INSERT"))).toEqual(["SELECT 1"]);
  });
});

it("fails on a command whose rows are missing", async () => {
  const { proxy, database } = await behindProxy();
  await database.command(THREE_ROWS);
  proxy.rewrite = () => ({ body: "" });
  await expect(database.command(THREE_ROWS)).rejects.toThrow(UnavailableError);
});

describe("the errors that blame the server", () => {
  it("have the codes that ClickHouse gives those names", async () => {
    const codes = Object.values(SERVER_FAULT_CODES);
    const rows = await server.rows("SELECT errorCodeToName(arrayJoin({codes:Array(Int32)})) AS name", { codes });
    expect(rows.map(({ name }) => name)).toEqual(Object.keys(SERVER_FAULT_CODES));
  });

  it("include the server's memory limit, and not the query's", async () => {
    const exceed = (setting) =>
      server.rows(`SELECT groupArray(number) FROM numbers(1e8) SETTINGS ${setting} = 1e7`).catch((error) => error);
    expect(isServerFault(await exceed("max_memory_usage"))).toBe(false);
    expect(isServerFault({ code: "241", message: "(total) memory limit exceeded: would use 7.01 GiB" })).toBe(true);
  });

  it("include a shard's reply that ends early, which has the code of bad data", async () => {
    const error = await server.rows("SELECT toInt32(materialize(''))").catch((error) => error);
    expect([error.code, isBadData(error)]).toEqual(["32", true]);
    error.message = "Attempt to read after eof: while receiving packet from node-2:9000";
    expect(isBadData(error)).toBe(false);
  });
});
