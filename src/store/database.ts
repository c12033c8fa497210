import { Readable } from "node:stream";
import {
  type ClickHouseClient,
  ClickHouseError,
  ClickHouseLogLevel,
  type ClickHouseSettings,
  createClient,
} from "@clickhouse/client";
import { type RowReader, readRows } from "./row-binary/reader.ts";

/** Where a ClickHouse is and who we are there. */
export interface Address {
  url: string;
  username: string;
  password: string;
  database: string;
}

export type Parameters = Record<string, unknown>;

/** Both formats name their columns. */
export interface Insert {
  format: "Native" | "RowBinaryWithNamesAndTypes";
  chunks: Buffer[];
}

export const DEFAULT_DATABASE = "runlight";
const TIMEOUT_MS = 120_000;

/** Reads `http://user:password@host:8123/database`. The message never repeats the text, which holds a password. */
export function parseAddress(text: string): Address {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:") {
    throw new Error("expected ClickHouse's HTTP address, such as http://user:password@host:8123/runlight");
  }
  const database = url.pathname.replace(/^\/|\/$/g, "") || DEFAULT_DATABASE;
  if (!/^[A-Za-z_]\w*$/.test(database)) throw new Error("the database's name may hold letters, digits and _ only");
  return {
    url: url.origin,
    username: decodeURIComponent(url.username) || "default",
    password: decodeURIComponent(url.password),
    database,
  };
}

export function connect(address: Address, timeoutMs = TIMEOUT_MS): ClickHouseClient {
  return createClient({
    ...address,
    application: "runlight",
    request_timeout: timeoutMs,
    max_open_connections: 16,
    log: { level: ClickHouseLogLevel.OFF },
  });
}

/** Codes that blame the rows themselves: sending them again cannot help. */
const BAD_DATA_CODES = new Set([
  "6",
  "27",
  "32",
  "33",
  "41",
  "53",
  "69",
  "70",
  "117",
  "128",
  "131",
  "407",
  "469",
  "691",
]);

export const isBadData = (error: unknown): error is ClickHouseError =>
  error instanceof ClickHouseError && BAD_DATA_CODES.has(error.code);

/** An insert is done only once every shard has it, and a read sees the inserts before it. */
const WRITER_SETTINGS: ClickHouseSettings = {
  async_insert: 0,
  distributed_foreground_insert: 1,
  load_balancing: "in_order",
  output_format_json_quote_64bit_integers: 0,
};

const INSERT_SETTINGS: ClickHouseSettings = {
  // A column that the table lacks must stop the insert; by default it would be dropped in silence.
  input_format_skip_unknown_fields: 0,
  // Every reader drops repeats anyway, and looking for them here copies each row once more.
  optimize_on_insert: 0,
};

/** The collector's own connection, with the right to write. */
export class Database {
  readonly name: string;
  readonly #client: ClickHouseClient;

  constructor(address: Address, timeoutMs?: number) {
    this.name = address.database;
    this.#client = connect(address, timeoutMs);
  }

  async command(query: string, parameters?: Parameters, settings?: ClickHouseSettings): Promise<void> {
    await this.#client.command({
      query,
      query_params: parameters,
      clickhouse_settings: { ...WRITER_SETTINGS, wait_end_of_query: 1, ...settings },
    });
  }

  async rows<Row>(query: string, parameters?: Parameters): Promise<Row[]> {
    const result = await this.#client.query({
      query,
      query_params: parameters,
      format: "JSONEachRow",
      clickhouse_settings: WRITER_SETTINGS,
    });
    return result.json<Row>();
  }

  /** Streams a large result. The query's columns must be what `readRow` reads. */
  async *binaryRows<Row>(
    query: string,
    parameters: Parameters,
    readRow: (reader: RowReader) => Row,
  ): AsyncGenerator<Row[]> {
    const { stream } = await this.#client.exec({
      query: `${query}\nFORMAT RowBinary`,
      query_params: parameters,
      // Without the wait, an error after the first rows would look like more rows.
      clickhouse_settings: { ...WRITER_SETTINGS, wait_end_of_query: 1 },
    });
    yield* readRows(stream, readRow);
  }

  async insert(table: string, { format, chunks }: Insert): Promise<void> {
    const { stream } = await this.#client.exec({
      query: `INSERT INTO ${table} FORMAT ${format}`,
      values: Readable.from(chunks, { objectMode: false }),
      clickhouse_settings: { ...WRITER_SETTINGS, ...INSERT_SETTINGS },
    });
    await stream.toArray();
  }

  close(): Promise<void> {
    return this.#client.close();
  }
}
