import { once } from "node:events";
import { ClickHouseError, type ClickHouseSettings } from "@clickhouse/client";
import { LRUCache } from "lru-cache";
import { isServerFault, UnavailableError } from "./clickhouse-errors.ts";
import { Connection, notAnswering, type Request } from "./connection.ts";
import { type Address, COMPLETE_RESULT_SETTINGS, type Parameters, readAfterWriteSettings } from "./database.ts";
import { JSON_FORMAT, readJsonReply, type SqlResult } from "./json-reply.ts";
import { OverloadError, QueryScheduler } from "./query-scheduler.ts";
import {
  AccessError,
  assertReadable,
  DESCRIBE_ACCESS,
  FULL_ACCESS,
  HIDING_SETTINGS,
  type SqlAccess,
} from "./sql-access.ts";
import {
  assertNoOtherDatabase,
  checkQuery,
  explainStatement,
  formatClauseError,
  hasIdentifierParameter,
  QueryError,
  type QueryNames,
  withoutForeignHints,
} from "./sql-guard.ts";
import { syntaxErrorIn } from "./syntax-error.ts";
import { checkWindows, MAY_HAVE_WINDOW, WINDOW_EXAMPLE } from "./window-guard.ts";

export type { SqlResult };

/**
 * A `lookup` fetches a few rows by their key. An `alert` has slots of its own, so other queries cannot delay it. An
 * `exact` result is for display, and has a string in place of each number that a float would round.
 */
type Purpose = "lookup" | "alert" | "exact";

/** Runs one read-only statement. Values are bound by name, as in `WHERE agent = {agent:String}`. */
export type Sql = <Row = Record<string, unknown>>(
  sql: string,
  parameters?: Parameters,
  purpose?: Purpose,
  signal?: AbortSignal,
) => Promise<SqlResult<Row>>;

/** The query had nearly all of its time limit on a server that was answering, and did not finish. */
export class QueryTimeoutError extends QueryError {}

interface Server {
  tableFunctions: string[];
  settings: ClickHouseSettings;
  /** Whether ClickHouse stops a query when its connection closes. */
  stopsQueries: boolean;
  /** Whether its parse tree shows the definitions of windows. It is asked when the first query may have one. */
  showsWindows?: boolean;
}

export const MAX_ROWS = 100_000;
export const MAX_RESULT_BYTES = 64 * 2 ** 20;
/** For all the results that are being read at one time. */
const MAX_BYTES_HELD = 1.5 * MAX_RESULT_BYTES;
export const MAX_SECONDS = 30;
/** This leaves time for the answer to reach the caller within the limit. */
const DEADLINE_MS = MAX_SECONDS * 1000 - 500;
/** A query that waited longer than this for its turn is not blamed for missing the deadline. */
const FAIR_WAIT_MS = 5000;
export const MAX_QUERIES = 100;

const SETTINGS: ClickHouseSettings = {
  ...COMPLETE_RESULT_SETTINGS,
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
  http_write_exception_in_output_format: 1,
};
/** To fetch a few rows by their key, handing work between threads costs more than the work. */
const LOOKUP_SETTINGS: ClickHouseSettings = {
  max_threads: 1,
  local_filesystem_read_method: "pread",
  optimize_move_to_prewhere_if_final: 1,
};

const DESCRIBE_SERVER = `
  SELECT
    (SELECT groupArray(name) FROM system.table_functions) AS tableFunctions,
    getSetting('readonly') = 1 AS fixed,
    getSetting('date_time_output_format') = 'iso' AND NOT getSetting('output_format_json_quote_64bit_integers') AS fits,
    getSetting('cancel_http_readonly_queries_on_client_close') AS cancels`;

/** The SQL that users, dashboards, alerts and reports run. Every call ends within `MAX_SECONDS`. */
export class ReadOnlySql {
  readonly #connection: Connection;
  readonly #database: string;
  readonly #settings: ClickHouseSettings;
  readonly #migrated: () => Promise<unknown>;
  readonly #queries = new QueryScheduler({ slots: 4, shortSlots: 4, maxQueries: MAX_QUERIES });
  readonly #alerts = new QueryScheduler({ slots: 3, shortSlots: 0, maxQueries: MAX_QUERIES });
  /** What `checkQuery` returned for each query that passed it. */
  readonly #checked = new LRUCache<string, QueryNames>({
    maxSize: 2 ** 22,
    sizeCalculation: ({ undecided, tables }, sql) => sql.length + [undecided, tables].join().length,
  });
  #bytesHeld = 0;
  #server: Server | undefined;

  /** Each query first waits for `migrated`, within its time limit. */
  constructor(address: Address, migrated: () => Promise<unknown> = async () => {}) {
    this.#connection = new Connection(address);
    this.#database = address.database;
    this.#settings = { ...SETTINGS, ...readAfterWriteSettings(address) };
    this.#migrated = migrated;
  }

  readonly run: Sql = this.limitedTo(FULL_ACCESS);

  limitedTo(access: SqlAccess): Sql {
    return (...query) => this.#run(access, ...query);
  }

  async #run<Row>(
    access: SqlAccess,
    text: string,
    parameters: Parameters = {},
    purpose?: Purpose,
    caller?: AbortSignal,
  ): Promise<SqlResult<Row>> {
    const query = text.trimEnd().replace(/;$/, "");
    const calledAt = Date.now();
    let isMigrated = false;
    let waitedMs = Number.POSITIVE_INFINITY;
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(this.#timeoutError(isMigrated, waitedMs)), DEADLINE_MS);
    const signal = caller ? AbortSignal.any([caller, deadline.signal]) : deadline.signal;
    try {
      signal.throwIfAborted();
      await Promise.race([this.#migrated(), once(signal, "abort")]);
      isMigrated = true;
      this.#server ??= await this.#describeServer(signal);
      const server = this.#server;
      const isTuned = purpose === "lookup" && server.settings === this.#settings;
      const settings = isTuned ? { ...this.#settings, ...LOOKUP_SETTINGS } : server.settings;

      const attempt = async (signal: AbortSignal) => {
        waitedMs = Date.now() - calledAt;
        signal.addEventListener("abort", () => (waitedMs = Number.POSITIVE_INFINITY));
        const request = { query, parameters, settings, signal };
        const { tables } = await this.#check(request, server);
        if (access.content) {
          assertReadable(tables, access);
          return this.#select<Row>(request, purpose === "exact");
        }
        const hiding = { ...request, settings: { ...settings, ...HIDING_SETTINGS } };
        assertReadable(tables, access, await this.#tablesWhileHiding(hiding));
        return this.#select<Row>(hiding, purpose === "exact");
      };
      return await (purpose === "alert" ? this.#alerts : this.#queries).run(attempt, signal, server.stopsQueries);
    } catch (error) {
      throw error instanceof ClickHouseError ? this.#blame(error) : error;
    } finally {
      clearTimeout(timer);
    }
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  #timeoutError(isMigrated: boolean, waitedMs: number): Error {
    const limit = `${MAX_SECONDS} seconds`;
    if (!isMigrated)
      return new UnavailableError(
        `the database was not ready in ${limit}: a migration is running, or ClickHouse is not answering`,
      );
    if (this.#connection.isUnresponsive) return notAnswering();
    if (waitedMs > FAIR_WAIT_MS)
      return new OverloadError(`the query did not finish in ${limit}, because it waited for others: try again later`);
    return new QueryTimeoutError(`the query did not finish in ${limit}: choose a shorter time range or add a filter`);
  }

  #blame(error: ClickHouseError): Error {
    // Until the server is described, only our own query has run.
    if (isServerFault(error) || !this.#server) return error;
    const message = withoutForeignHints(error.message, this.#database).trim();
    if (error.type === "UNKNOWN_DATABASE" && message.startsWith(`Database ${this.#database} `))
      return new UnavailableError(message);
    return error.type === "TIMEOUT_EXCEEDED" ? new QueryTimeoutError(message) : new QueryError(message);
  }

  async #check(request: Request, server: Server): Promise<QueryNames> {
    const { query, settings, signal } = request;
    let names = this.#checked.get(query);
    if (!names) {
      const ast = await this.#select<{ explain: string }>({ ...request, query: explainStatement(query) }).catch(
        (error) => {
          if (error instanceof ClickHouseError && error.type === "SYNTAX_ERROR")
            error.message = syntaxErrorIn(query, error.message);
          throw error;
        },
      );
      if (ast.truncated) throw new QueryError("the query is too long");
      const lines = ast.rows.map((row) => row.explain);
      names = checkQuery(query, lines, { database: this.#database, tableFunctions: server.tableFunctions });
      if (MAY_HAVE_WINDOW.test(query)) await this.#checkWindows(request, server);
      if (!hasIdentifierParameter(query)) this.#checked.set(query, names);
    }
    if (names.undecided.length === 0) return names;
    const { rows } = await this.#select<{ name: string }>({ query: "SHOW DATABASES", settings, signal });
    const databases = rows.map(({ name }) => name);
    assertNoOtherDatabase(names.undecided, databases, this.#database);
    return names;
  }

  async #checkWindows({ query, settings, signal }: Request, server: Server): Promise<void> {
    const select = (query: string, parameters?: Parameters) =>
      this.#select<{ explain: string }>({ query, parameters, settings, signal });
    server.showsWindows ??= JSON.stringify(await select(explainStatement(WINDOW_EXAMPLE))).includes("WindowDefinition");
    if (server.showsWindows) return;
    const { rows } = await select("SELECT formatQuerySingleLine({query:String}) AS explain", { query });
    for (const { explain } of rows) checkWindows(explain);
  }

  /** The tables are listed for each query, so that one which was created a moment ago is refused too. */
  async #tablesWhileHiding({ settings, signal }: Request): Promise<string[]> {
    const request = { query: DESCRIBE_ACCESS, settings, signal };
    const reply = await this.#select<{ hides: number; tables: string[] }>(request).catch((error) => {
      if (!(error instanceof ClickHouseError && /^(READONLY|SETTING_CONSTRAINT_VIOLATION)$/.test(error.type ?? "")))
        throw error;
    });
    const [row] = reply?.rows ?? [];
    if (row?.hides) return row.tables;
    throw new AccessError(
      "content is hidden from you, and this ClickHouse cannot hide it: its reader must be allowed to set log_comment, and a proxy must pass that setting on",
    );
  }

  async #describeServer(signal: AbortSignal): Promise<Server> {
    type Description = { tableFunctions: string[]; fixed: number; fits: number; cancels: boolean };
    const { rows } = await this.#select<Description>({ query: DESCRIBE_SERVER, settings: {}, signal });
    const [{ tableFunctions, fixed, fits, cancels }] = rows as [Description];
    if (fixed && !fits) {
      throw new UnavailableError(
        "the reader's profile has readonly = 1, so it must also set date_time_output_format = 'iso' and " +
          "output_format_json_quote_64bit_integers = 0; or leave readonly out, and Runlight sets it with each query",
      );
    }
    // A user whose profile is already read-only may change no setting; the profile's limits hold instead.
    return { tableFunctions, settings: fixed ? {} : this.#settings, stopsQueries: !fixed || cancels };
  }

  #select<Row>(request: Request, exactNumbers = false): Promise<SqlResult<Row>> {
    const settings: ClickHouseSettings = { ...request.settings, default_format: JSON_FORMAT };
    return this.#connection.request({ ...request, settings }, ({ headers, body }) => {
      if ((headers["x-clickhouse-format"] ?? JSON_FORMAT) !== JSON_FORMAT) throw formatClauseError();
      return readJsonReply<Row>(
        this.#withinBudget(body),
        { maxRows: MAX_ROWS, maxBytes: MAX_RESULT_BYTES },
        exactNumbers,
      );
    });
  }

  async *#withinBudget(body: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    let bytes = 0;
    try {
      for await (const chunk of body) {
        bytes += chunk.length;
        this.#bytesHeld += chunk.length;
        if (this.#bytesHeld > MAX_BYTES_HELD) throw new OverloadError("the collector is busy with other large results");
        yield chunk;
      }
    } finally {
      this.#bytesHeld -= bytes;
    }
  }
}
