import { errorMessage } from "../../src/input/errors.ts";
import { TimeError } from "../../src/input/time.ts";
import { DecodeError, TooLargeError } from "../../src/otlp/batch.ts";
import { NotFoundError, ReportError } from "../../src/reports/report-error.ts";
import { RunLookupError } from "../../src/reports/run-detail.ts";
import { BackupError } from "../../src/store/backup.ts";
import { ClickHouseError, UnavailableError } from "../../src/store/clickhouse-errors.ts";
import { SchemaError } from "../../src/store/migrate.ts";
import { OverloadError } from "../../src/store/query-scheduler.ts";
import { QueryTimeoutError } from "../../src/store/read-only-sql.ts";
import { AccessError } from "../../src/store/sql-access.ts";
import { QueryError, withoutNameHints } from "../../src/store/sql-guard.ts";
import { SpoolFullError } from "../spool/spool.ts";

/** The gRPC code for each HTTP status. Clients retry 503 only, so nothing is ever answered with 500. */
const GRPC_CODES = { 400: 3, 401: 16, 403: 7, 404: 5, 405: 12, 408: 4, 413: 8, 415: 3, 503: 14 } as const;

export const RETRY_SECONDS = 2;

/** Why a valid request failed. */
export interface Failure {
  cause: "bug" | "outage" | "overload" | "timeout";
  /** For the log, so it quotes no prompt and no query. */
  summary: string;
}

/** An error response, for HTTP and gRPC alike. */
export class ApiError extends Error {
  readonly status: keyof typeof GRPC_CODES;
  /** Absent if the request itself was at fault. */
  readonly failure: Failure | undefined;

  /** A 503 that names no failure is an overload. */
  constructor(status: keyof typeof GRPC_CODES, message: string, failure?: Failure, error?: unknown) {
    super(message, { cause: error });
    this.status = status;
    this.failure = failure ?? (status === 503 ? { cause: "overload", summary: message } : undefined);
  }

  static of(error: unknown): ApiError {
    if (error instanceof ApiError) return error;
    // ClickHouse suggests similar names from any database, and so from other projects.
    const message =
      error instanceof ClickHouseError || error instanceof UnavailableError
        ? withoutNameHints(error.message)
        : errorMessage(error);
    const isAny = (...kinds: (new (...parameters: never[]) => Error)[]) => kinds.some((kind) => error instanceof kind);

    if (error instanceof QueryTimeoutError)
      return new ApiError(400, message, { cause: "timeout", summary: "a query exceeded its time limit" }, error);
    if (error instanceof AccessError) return new ApiError(403, message);
    if (isAny(BackupError, DecodeError, QueryError, ReportError, TimeError)) return new ApiError(400, message);
    if (isAny(NotFoundError, RunLookupError)) return new ApiError(404, message);
    if (error instanceof TooLargeError) return new ApiError(413, `${message}: send smaller batches`);
    if (error instanceof OverloadError) return new ApiError(503, message);
    if (isAny(UnavailableError, SchemaError, SpoolFullError) || isSystemError(error))
      return new ApiError(503, message, { cause: "outage", summary: message });
    if (error instanceof ClickHouseError) {
      const summary = `ClickHouse reported the error ${error.type ?? error.code}`;
      return new ApiError(503, `${summary}: ${message.trim()}`, { cause: "outage", summary }, error);
    }
    const summary = `a bug in Runlight threw ${error instanceof Error ? error.name : typeof error}`;
    return new ApiError(
      503,
      `${summary}. This is not an outage, so a retry may fail too. The collector's log shows where it happened`,
      { cause: "bug", summary: `${summary}; --log-level debug shows its message` },
      error,
    );
  }

  get code(): number {
    return GRPC_CODES[this.status];
  }

  get retrySeconds(): number | undefined {
    return this.status === 503 ? RETRY_SECONDS : undefined;
  }
}

/**
 * The status is 503 and not 429, because OpenTelemetry's HTTP exporter for Python 1.30 drops its spans after a 429.
 */
export class RateLimitError extends ApiError {
  readonly #seconds: number;

  constructor(message: string, seconds: number) {
    super(503, message);
    this.#seconds = seconds;
  }

  override get retrySeconds(): number {
    return this.#seconds;
  }
}

/** An error from the operating system, such as a failed read of the disk. */
const isSystemError = (error: unknown): boolean => error instanceof Error && "syscall" in error;
