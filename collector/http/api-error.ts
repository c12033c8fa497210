import { errorMessage } from "../../src/input/errors.ts";
import { TimeError } from "../../src/input/time.ts";
import { DecodeError, TooLargeError } from "../../src/otlp/batch.ts";
import { ReportError } from "../../src/reports/report-error.ts";
import { RunLookupError } from "../../src/reports/run-detail.ts";
import { BackupError } from "../../src/store/backup.ts";
import { QueryError } from "../../src/store/sql-guard.ts";

/** The gRPC code for each HTTP status. Clients retry 503 only, so nothing is ever answered with 500. */
const GRPC_CODES = { 400: 3, 401: 16, 403: 7, 404: 5, 405: 12, 408: 4, 413: 8, 415: 3, 503: 14 } as const;

export const RETRY_SECONDS = 2;

/** An error response, for HTTP and gRPC alike. */
export class ApiError extends Error {
  readonly status: keyof typeof GRPC_CODES;

  constructor(status: keyof typeof GRPC_CODES, message: string) {
    super(message);
    this.status = status;
  }

  static of(error: unknown): ApiError {
    if (error instanceof ApiError) return error;
    if ([BackupError, DecodeError, QueryError, ReportError, TimeError].some((kind) => error instanceof kind))
      return new ApiError(400, errorMessage(error));
    if (error instanceof RunLookupError) return new ApiError(404, error.message);
    if (error instanceof TooLargeError) return new ApiError(413, `${error.message}: send smaller batches`);
    return new ApiError(503, errorMessage(error));
  }

  get code(): number {
    return GRPC_CODES[this.status];
  }

  get retrySeconds(): number | undefined {
    return this.status === 503 ? RETRY_SECONDS : undefined;
  }
}
