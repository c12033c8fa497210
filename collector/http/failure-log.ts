import type { Logger } from "pino";
import { errorMessage } from "../../src/input/errors.ts";
import type { Metrics } from "../runtime/metrics.ts";
import { type ApiError, RateLimitError } from "./api-error.ts";

const INTERVAL_MS = 60_000;
const MAX_FRAMES = 10;

/** Counts and logs the requests that failed through no mistake of their caller, for HTTP and gRPC alike. */
export class FailureLog {
  readonly #log: Logger;
  readonly #metrics: Metrics;
  /** By route and kind of failure, of which there are only a few. */
  readonly #recent = new Map<string, { loggedAt: number; skipped: number }>();

  constructor(log: Logger, metrics: Metrics) {
    this.#log = log;
    this.#metrics = metrics;
  }

  /** A rate limit is meant to refuse, so it is counted apart from the refusals that page someone. */
  countRefusedExport(error: ApiError): void {
    if (error instanceof RateLimitError) this.#metrics.rateLimited.inc();
    else this.#metrics.refused.inc({ status: error.status });
  }

  /** `route` is the route's pattern, because the request's own path can hold an id. */
  record(route: string, { failure, cause }: ApiError): void {
    if (!failure) return;
    this.#metrics.failed.inc({ cause: failure.cause });

    const key = `${route} ${failure.cause} ${cause instanceof Error ? cause.name : ""}`;
    const recent = this.#recent.get(key);
    if (recent && Date.now() - recent.loggedAt < INTERVAL_MS) {
      recent.skipped++;
      return;
    }
    this.#recent.set(key, { loggedAt: Date.now(), skipped: 0 });

    const repeats = recent?.skipped ? ` (and ${recent.skipped} more since the last such line)` : "";
    const message = `${route} failed${repeats}: ${failure.summary}`;
    if (failure.cause === "bug") this.#log.error({ route, cause: failure.cause, stack: framesOf(cause) }, message);
    else this.#log.warn({ route, cause: failure.cause }, message);
    // An exception can quote a prompt or a query, so its own message is logged only at the debug level.
    if (cause !== undefined) this.#log.debug(errorMessage(cause));
  }
}

/** A stack starts with the message, whose lines can look like frames. */
function framesOf(error: unknown): string[] {
  if (!(error instanceof Error) || !error.stack?.includes(error.message)) return [];
  const frames = error.stack.slice(error.stack.indexOf(error.message) + error.message.length);
  return frames.match(/(?<=^ +)at .*/gm)?.slice(0, MAX_FRAMES) ?? [];
}
