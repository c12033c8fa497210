import { type ClickHouseClient, ClickHouseError, type ClickHouseSettings } from "@clickhouse/client";
import { LRUCache } from "lru-cache";
import { type Address, connect, type Parameters } from "./database.ts";
import { assertSafeQuery, QueryError, type ServerNames } from "./sql-guard.ts";

export interface SqlResult<Row = Record<string, unknown>> {
  columns: { name: string; type: string }[];
  rows: Row[];
  /** True when there were more rows than the limits allow. */
  truncated: boolean;
}

/** Runs one read-only statement. Values are bound by name, as in `WHERE agent = {agent:String}`. */
export type Sql = <Row = Record<string, unknown>>(
  sql: string,
  parameters?: Parameters,
  purpose?: "lookup",
) => Promise<SqlResult<Row>>;

export const MAX_ROWS = 100_000;
export const MAX_RESULT_BYTES = 64 * 2 ** 20;
/** For all the results that are being read at one time. */
const MAX_BYTES_HELD = 1.5 * MAX_RESULT_BYTES;
export const MAX_SECONDS = 30;

const SETTINGS: ClickHouseSettings = {
  readonly: "1",
  max_execution_time: MAX_SECONDS,
  max_memory_usage: String(2 * 2 ** 30),
  max_result_rows: String(MAX_ROWS + 1),
  // Far enough above our own limit that the server never cuts a result which we would take for whole.
  max_result_bytes: String(16 * MAX_RESULT_BYTES),
  result_overflow_mode: "break",
  cancel_http_readonly_queries_on_client_close: 1,
  prefer_global_in_and_join: 1,
  date_time_output_format: "iso",
  output_format_json_quote_64bit_integers: 0,
  output_format_json_validate_utf8: 1,
  wait_end_of_query: 1,
};
/** To fetch a few rows by their key, handing work between threads costs more than the work. */
const LOOKUP_SETTINGS: ClickHouseSettings = {
  max_threads: 1,
  local_filesystem_read_method: "pread",
  optimize_move_to_prewhere_if_final: 1,
};
/** Codes that blame the server or our credentials, not the query. */
const SERVER_FAULTS = new Set(["192", "193", "194", "202", "209", "210", "279", "516"]);

/** The SQL that users, dashboards and reports run. */
export class ReadOnlySql {
  readonly #client: ClickHouseClient;
  readonly #database: string;
  readonly #checked = new LRUCache<string, true>({ maxSize: 2 ** 22, sizeCalculation: (_, sql) => sql.length + 1 });
  #bytesHeld = 0;
  #server: (ServerNames & { settings: ClickHouseSettings }) | undefined;

  constructor(address: Address) {
    this.#client = connect(address);
    this.#database = address.database;
  }

  readonly run: Sql = async <Row>(sql: string, parameters: Parameters = {}, purpose?: "lookup") => {
    this.#server ??= await this.#describeServer();
    const usual = this.#server.settings;
    const settings = purpose === "lookup" && usual === SETTINGS ? { ...usual, ...LOOKUP_SETTINGS } : usual;
    try {
      // A parameter can stand for an identifier, so such a query is checked again for each set of values.
      if (!this.#checked.has(sql) || /Identifier/i.test(sql)) {
        const ast = await this.#select<{ explain: string }>(
          `EXPLAIN AST ${withoutSemicolon(sql)}`,
          parameters,
          settings,
        );
        if (ast.truncated) throw new QueryError("the query is too long");
        assertSafeQuery(
          ast.rows.map((row) => row.explain),
          this.#server,
        );
        this.#checked.set(sql, true);
      }
      return await this.#select<Row>(withoutSemicolon(sql), parameters, settings);
    } catch (error) {
      if (error instanceof ClickHouseError && !SERVER_FAULTS.has(error.code))
        throw new QueryError(error.message.trim());
      throw error;
    }
  };

  close(): Promise<void> {
    return this.#client.close();
  }

  async #describeServer(): Promise<ServerNames & { settings: ClickHouseSettings }> {
    const { rows } = await this.#select<ServerNames & { fixed: number; fits: number }>(
      `SELECT
         (SELECT groupArray(name) FROM system.table_functions) AS tableFunctions,
         (SELECT groupArray(name) FROM system.databases WHERE name != {own:String}) AS otherDatabases,
         getSetting('readonly') = 1 AS fixed,
         getSetting('date_time_output_format') = 'iso' AND NOT getSetting('output_format_json_quote_64bit_integers') AS fits`,
      { own: this.#database },
      {},
    );
    const [{ tableFunctions, otherDatabases, fixed, fits }] = rows as [(typeof rows)[number]];
    if (fixed && !fits) {
      throw new Error(
        "the reader's profile has readonly = 1, so it must also set date_time_output_format = 'iso' and " +
          "output_format_json_quote_64bit_integers = 0; or leave readonly out, and Runlight sets it with each query",
      );
    }
    return {
      tableFunctions,
      otherDatabases: [...otherDatabases, "system", "information_schema", "INFORMATION_SCHEMA"],
      // A user whose profile is already read-only may change no setting; the profile's limits hold instead.
      settings: fixed ? {} : SETTINGS,
    };
  }

  async #select<Row>(query: string, parameters: Parameters, settings: ClickHouseSettings): Promise<SqlResult<Row>> {
    const result = await this.#client.query({
      query,
      query_params: parameters,
      format: "JSONCompactEachRowWithNamesAndTypes",
      clickhouse_settings: settings,
    });
    const lines: unknown[][] = [];
    let bytes = 0;
    let truncated = false;
    try {
      for await (const batch of result.stream()) {
        for (const line of batch) {
          bytes += line.text.length;
          this.#bytesHeld += line.text.length;
          truncated = lines.length === MAX_ROWS + 2 || bytes > MAX_RESULT_BYTES;
          if (!truncated) lines.push(line.json());
        }
        if (truncated) break;
        if (this.#bytesHeld > MAX_BYTES_HELD) throw new Error("the collector is busy with other large results");
      }
    } finally {
      this.#bytesHeld -= bytes;
    }
    const [names = [], types = [], ...values] = lines as [string[], string[], ...unknown[][]];
    return {
      columns: names.map((name, i) => ({ name, type: types[i] as string })),
      rows: values.map((row) => Object.fromEntries(names.map((name, i) => [name, row[i]])) as Row),
      truncated,
    };
  }
}

const withoutSemicolon = (sql: string): string => sql.trimEnd().replace(/;$/, "");
