import { Readable } from "node:stream";
import type { ClickHouseSettings } from "@clickhouse/client";
import { incompleteReply, UnavailableError } from "./clickhouse-errors.ts";
import { type Address, Connection, type Parameters, type Request } from "./connection.ts";
import {
  EMBEDDED_DISPLAY_NAME,
  FAILED_WRITES_QUERY,
  type FailedWrites,
  isWriteIntact,
} from "./embedded/failed-writes.ts";
import { JSON_FORMAT, readJsonReply } from "./json-reply.ts";
import { framedQuery, type RowReader, readRows } from "./row-binary/reader.ts";

export type { Address, Parameters };

/** Both formats name their columns. */
export interface Insert {
  format: "Native" | "RowBinaryWithNamesAndTypes";
  chunks: Buffer[];
}

export const DEFAULT_DATABASE = "runlight";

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

/**
 * Whatever the user's profile says, a limit or a lost shard must cause an error and never a partial result. The reply
 * is not buffered either: ClickHouse buffers it in a file, and sends an empty reply if the disk is full.
 */
export const COMPLETE_RESULT_SETTINGS: ClickHouseSettings = {
  timeout_overflow_mode: "throw",
  read_overflow_mode: "throw",
  group_by_overflow_mode: "throw",
  sort_overflow_mode: "throw",
  distinct_overflow_mode: "throw",
  set_overflow_mode: "throw",
  join_overflow_mode: "throw",
  result_overflow_mode: "throw",
  skip_unavailable_shards: 0,
  wait_end_of_query: 0,
};

/**
 * Makes a read see the inserts before it. ClickHouse Cloud sends each request to any replica, and sequential
 * consistency makes that replica catch up first. A single server ignores the setting. On replicated tables it covers
 * only quorum inserts and hides later ones, so there every read and insert goes to the same replica of its shard.
 */
export const readAfterWriteSettings = ({ inCluster }: Address): ClickHouseSettings =>
  inCluster ? { load_balancing: "in_order" } : { select_sequential_consistency: "1" };

/** An insert is done only once every shard has it. */
const WRITER_SETTINGS: ClickHouseSettings = {
  ...COMPLETE_RESULT_SETTINGS,
  default_format: JSON_FORMAT,
  async_insert: 0,
  distributed_foreground_insert: 1,
  output_format_json_quote_64bit_integers: 0,
};

const INSERT_SETTINGS: ClickHouseSettings = {
  // A column that the table lacks must stop the insert; by default it would be dropped in silence.
  input_format_skip_unknown_fields: 0,
  // Every reader drops repeats anyway, and looking for them here copies each row once more.
  optimize_on_insert: 0,
};

/** ClickHouse sends this header with every reply that has a status of 200. */
const SUMMARY_HEADER = "x-clickhouse-summary";

/**
 * The collector's own connection, with the right to write. Each method fails with an `UnavailableError` unless the
 * reply is proven to be complete.
 */
export class Database {
  readonly name: string;
  readonly #connection: Connection;
  readonly #settings: ClickHouseSettings;
  #proxyDropsHeaders = false;

  constructor(address: Address, timeoutMs?: number) {
    this.name = address.database;
    this.#connection = new Connection(address, timeoutMs);
    this.#settings = { ...WRITER_SETTINGS, ...readAfterWriteSettings(address) };
  }

  command(query: string, parameters?: Parameters, settings?: ClickHouseSettings): Promise<void> {
    return this.#write({ query, parameters, settings: { ...this.#settings, ...settings } });
  }

  rows<Row>(query: string, parameters?: Parameters, settings?: ClickHouseSettings): Promise<Row[]> {
    const request = { query, parameters, settings: { ...this.#settings, ...settings } };
    return this.#connection.request(request, async ({ body }) => (await readJsonReply<Row>(body)).rows);
  }

  /**
   * Streams a large result. The query's columns must be what `readRow` reads. The result is complete only once the
   * generator has ended without an error.
   */
  async *binaryRows<Row>(
    query: string,
    parameters: Parameters,
    readRow: (reader: RowReader) => Row,
  ): AsyncGenerator<Row[]> {
    const reply = await this.#connection.open({ query: framedQuery(query), parameters, settings: this.#settings });
    try {
      yield* readRows(reply.body, readRow);
    } finally {
      reply.close();
    }
  }

  insert(table: string, { format, chunks }: Insert): Promise<void> {
    return this.#write({
      query: `INSERT INTO ${table} FORMAT ${format}`,
      values: Readable.from(chunks, { objectMode: false }),
      settings: { ...this.#settings, ...INSERT_SETTINGS },
    });
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  /** Most writes have an empty reply. ClickHouse sends its headers when the write is done, so they are the proof. */
  async #write(request: Request): Promise<void> {
    const { headers, hasRows } = await this.#connection.request(request, async ({ headers, body }) => {
      const chunks = await Readable.from(body).toArray();
      const hasRows = chunks.length > 0 || "x-clickhouse-format" in headers;
      // Some statements return rows, such as one for each node of a cluster, and an error can follow those.
      if (hasRows) await readJsonReply(Readable.from(chunks));
      return { headers, hasRows };
    });
    if (headers["x-clickhouse-server-display-name"] === EMBEDDED_DISPLAY_NAME) await this.#assertWriteIntact();
    if (hasRows || SUMMARY_HEADER in headers || this.#proxyDropsHeaders) return;

    // Either something else answered in ClickHouse's place, or a proxy drops the headers of every reply.
    this.#proxyDropsHeaders = await this.#connection.request(
      { query: "SELECT 1", settings: WRITER_SETTINGS },
      ({ headers, body }) => readJsonReply(body).then(() => !(SUMMARY_HEADER in headers)),
    );
    if (!this.#proxyDropsHeaders) throw incompleteReply("it did not confirm the write");
  }

  async #assertWriteIntact(): Promise<void> {
    const answeredAt = performance.now();
    const [count] = await this.rows<FailedWrites>(FAILED_WRITES_QUERY);
    if (!count || !isWriteIntact(count, (performance.now() - answeredAt) / 1000))
      throw new UnavailableError("the embedded ClickHouse may not have written all of its files: check its disk space");
  }
}
