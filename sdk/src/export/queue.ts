import type { ExportResult } from "./result.ts";

export interface Limits {
  /** A batch is sent when it has this many spans or bytes, or has waited this long. */
  batchSpans: number;
  batchBytes: number;
  delayMs: number;
  /** The most that is kept while the collector is unreachable. Beyond it, the oldest batches are dropped. */
  maxSpans: number;
  maxBytes: number;
}

export interface Sender<Span> {
  encode(spans: Span[]): Uint8Array | undefined;
  send(body: Uint8Array): Promise<ExportResult>;
  /** Gets every result that has a cause. */
  report(result: ExportResult): void;
}

interface Batch {
  body: Uint8Array;
  spans: number;
  failures: number;
  /** How many later batches the collector has answered while this one kept failing. */
  overtaken: number;
  /** Callers of `flush` who wait for this batch's next attempt. */
  waiters: ((delivered: boolean) => void)[];
}

/** `maxStated` bounds a delay that the collector asks for. */
const RETRY_MS = { first: 500, max: 10_000, maxStated: 60_000 };
const FAILURES_BEFORE_OVERTAKING = 3;
/** A batch is dropped after this many. A collector that only fails now and then is very unlikely to cause that. */
const MAX_OVERTAKEN = 10;

const OVERFLOW: ExportResult = { outcome: "overflow", cause: "the collector is slower than the application" };

/**
 * Batches spans and sends them in order. Unlike `BatchSpanProcessor`, it keeps failed batches through an outage, is
 * bounded in bytes, and can be drained at exit. Its timers do not keep the process alive.
 */
export class ExportQueue<Span> {
  #spans: Span[] = [];
  #bytes = 0;
  #batches: Batch[] = [];
  #timer: NodeJS.Timeout | undefined;
  #isSending = false;
  #failures = 0;
  readonly #sender: Sender<Span>;
  readonly #limits: Limits;

  constructor(sender: Sender<Span>, limits: Limits) {
    this.#sender = sender;
    this.#limits = limits;
  }

  add(span: Span, bytes: number): void {
    this.#spans.push(span);
    this.#bytes += bytes;
    if (this.#spans.length >= this.#limits.batchSpans || this.#bytes >= this.#limits.batchBytes) {
      this.#closeBatch();
      if (this.#failures === 0) void this.#send();
    }
    this.#timer ??= setTimeout(() => this.#sendNow(), this.#limits.delayMs).unref();
  }

  /** Tries at once, and tells whether everything that was queued has arrived. */
  async flush(): Promise<boolean> {
    this.#closeBatch();
    const results = this.#batches.map((batch) => new Promise<boolean>((resolve) => batch.waiters.push(resolve)));
    this.#sendNow();
    return (await Promise.all(results)).every(Boolean);
  }

  /**
   * Removes and returns every unconfirmed batch. One that is in flight may arrive twice; the collector stores it once.
   */
  drain(): Uint8Array[] {
    this.#closeBatch();
    const batches = this.#batches.splice(0).sort((a, b) => a.overtaken - b.overtaken);
    return batches.map((batch) => batch.body);
  }

  #sendNow(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#closeBatch();
    void this.#send();
  }

  #closeBatch(): void {
    const spans = this.#spans.splice(0);
    const body = spans.length > 0 && this.#sender.encode(spans);
    this.#bytes = 0;
    if (body) this.#batches.push({ body, spans: spans.length, failures: 0, overtaken: 0, waiters: [] });
    while (this.#batches.length > 1 && this.#isFull()) {
      notifyWaiters(this.#batches.shift(), false);
      if (this.#failures === 0) this.#sender.report(OVERFLOW);
    }
  }

  #isFull(): boolean {
    const sum = (size: (batch: Batch) => number) => this.#batches.reduce((all, batch) => all + size(batch), 0);
    return sum(({ body }) => body.length) > this.#limits.maxBytes || sum(({ spans }) => spans) > this.#limits.maxSpans;
  }

  async #send(): Promise<void> {
    if (this.#isSending) return;
    this.#isSending = true;
    for (let batch = this.#batches[0]; batch; batch = this.#batches[0]) {
      const result = await this.#attempt(batch);
      if (result.outcome !== "retryable" || (await this.#overtake(batch, result))) continue;
      this.#backOff(result.retryAfterMs);
      break;
    }
    this.#isSending = false;
  }

  /** Sends a batch, and removes it unless another attempt can help. */
  async #attempt(batch: Batch): Promise<ExportResult> {
    const result = await this.#sender.send(batch.body);
    if (result.cause) this.#sender.report(result);
    if (result.outcome === "retryable") {
      batch.failures++;
    } else {
      this.#failures = 0;
      this.#remove(batch, result.outcome === "accepted");
    }
    return result;
  }

  /**
   * One batch can fail for ever in a way that looks temporary, as when a proxy closes the connection on a large body.
   * This sends the batch that has failed least in its place, and tells whether the collector answered that one.
   */
  async #overtake(batch: Batch, failure: ExportResult): Promise<boolean> {
    if (batch.failures < FAILURES_BEFORE_OVERTAKING || failure.isThrottled) return false;
    const [next] = this.#batches.filter((other) => other !== batch).sort((a, b) => a.failures - b.failures);
    if (!next || (await this.#attempt(next)).outcome === "retryable") return false;
    if (++batch.overtaken === MAX_OVERTAKEN) {
      this.#sender.report({ ...failure, outcome: "rejected" });
      this.#remove(batch, false);
    }
    return true;
  }

  #remove(batch: Batch, isDelivered: boolean): void {
    const index = this.#batches.indexOf(batch);
    if (index >= 0) this.#batches.splice(index, 1);
    notifyWaiters(batch, isDelivered);
  }

  #backOff(retryAfterMs = 0): void {
    for (const batch of this.#batches) notifyWaiters(batch, false);
    // The random factor keeps processes that failed together from retrying together.
    const usual = Math.min(RETRY_MS.first * 2 ** this.#failures * (0.8 + 0.4 * Math.random()), RETRY_MS.max);
    const wait = retryAfterMs > 0 ? Math.min(retryAfterMs, RETRY_MS.maxStated) : usual;
    this.#failures++;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#sendNow(), wait).unref();
  }
}

function notifyWaiters(batch: Batch | undefined, delivered: boolean): void {
  for (const waiter of batch?.waiters.splice(0) ?? []) waiter(delivered);
}
