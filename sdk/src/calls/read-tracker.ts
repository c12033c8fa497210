import { now } from "../tracing/span.ts";
import { safely } from "../warn.ts";
import type { ModelCall } from "./call.ts";

/** A response that the application has not read for this long counts as abandoned. */
const IDLE_MS = 120_000;
const CHECK_INTERVAL_MS = 1000;

const trackers = new Set<ReadTracker>();
let timer: NodeJS.Timeout | undefined;

/**
 * Tracks how the application reads a response body. An abandoned body emits no event, not even after an abort, so a
 * timer finds it and ends its span.
 */
export class ReadTracker {
  lastReadAt = now();
  #isWaiting = false;
  readonly #call: ModelCall;
  readonly #isStream: boolean;
  readonly #signal: AbortSignal | undefined;

  constructor(call: ModelCall, isStream: boolean, signal: AbortSignal | undefined) {
    this.#call = call;
    this.#isStream = isStream;
    this.#signal = signal;
    trackers.add(this);
    timer ??= setInterval(endAbandonedReads, CHECK_INTERVAL_MS).unref();
  }

  get isOver(): boolean {
    return !trackers.has(this);
  }

  /** While a read is pending, the application is waiting for the provider, so the body is not abandoned. */
  readStarted(): void {
    this.#isWaiting = true;
  }

  readFinished(): void {
    this.#isWaiting = false;
    this.lastReadAt = now();
  }

  end(endCall: () => void): void {
    if (trackers.delete(this)) safely(endCall);
  }

  endIfAbandoned(): void {
    if (this.#isWaiting || !(this.#signal?.aborted || now() - this.lastReadAt > IDLE_MS)) return;
    this.end(() => (this.#isStream ? this.#call.cancel(this.lastReadAt) : this.#call.end(this.lastReadAt)));
  }
}

export function endAbandonedReads(): void {
  for (const reading of trackers) reading.endIfAbandoned();
  if (trackers.size > 0) return;
  clearInterval(timer);
  timer = undefined;
}
