import { now } from "../tracing/span.ts";
import { guarded } from "../warn.ts";
import type { ModelCall } from "./call.ts";

/** A reply that the application has not touched for this long is taken as dropped. */
const IDLE_MS = 120_000;
const SWEEP_MS = 1000;

const readings = new Set<Reading>();
let sweeper: NodeJS.Timeout | undefined;

/** The application's reading of a reply. One that is dropped signals nothing, not even an abort, so a timer looks. */
export class Reading {
  touchedAt = now();
  #isWaiting = false;
  readonly #call: ModelCall;
  readonly #isStream: boolean;
  readonly #signal: AbortSignal | undefined;

  constructor(call: ModelCall, isStream: boolean, signal: AbortSignal | undefined) {
    this.#call = call;
    this.#isStream = isStream;
    this.#signal = signal;
    readings.add(this);
    sweeper ??= setInterval(sweep, SWEEP_MS).unref();
  }

  get isOver(): boolean {
    return !readings.has(this);
  }

  /** The application waits for the provider, which may take as long as it likes. */
  began(): void {
    this.#isWaiting = true;
  }

  paused(): void {
    this.#isWaiting = false;
    this.touchedAt = now();
  }

  end(how: () => void): void {
    if (readings.delete(this)) guarded(how);
  }

  endIfDropped(): void {
    if (this.#isWaiting || !(this.#signal?.aborted || now() - this.touchedAt > IDLE_MS)) return;
    this.end(() => (this.#isStream ? this.#call.cancel(this.touchedAt) : this.#call.end(this.touchedAt)));
  }
}

export function sweep(): void {
  for (const reading of readings) reading.endIfDropped();
  if (readings.size > 0) return;
  clearInterval(sweeper);
  sweeper = undefined;
}
