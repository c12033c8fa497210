import { type ExportResult, isRetryable, isSuccess } from "./request.ts";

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
  report(failure: ExportResult): void;
}

interface Batch {
  body: Uint8Array;
  spans: number;
  /** Callers of `flush` who wait for this batch's next attempt. */
  waiters: ((delivered: boolean) => void)[];
}

const RETRY_MS = { first: 500, max: 10_000 };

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
    return this.#batches.splice(0).map((batch) => batch.body);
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
    if (body) this.#batches.push({ body, spans: spans.length, waiters: [] });
    while (this.#batches.length > 1 && this.#isFull()) {
      notifyWaiters(this.#batches.shift(), false);
      if (this.#failures === 0)
        this.#sender.report({ status: 0, cause: "the collector is slower than the application" });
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
      const result = await this.#sender.send(batch.body);
      const isDelivered = isSuccess(result);
      if (!isDelivered) this.#sender.report(result);
      if (isRetryable(result)) {
        this.#backOff(result.retryAfterMs);
        break;
      }
      this.#failures = 0;
      if (this.#batches[0] === batch) this.#batches.shift();
      notifyWaiters(batch, isDelivered);
    }
    this.#isSending = false;
  }

  #backOff(retryAfterMs: number | undefined): void {
    for (const batch of this.#batches) notifyWaiters(batch, false);
    const wait = Math.min(retryAfterMs || RETRY_MS.first * 2 ** this.#failures, RETRY_MS.max);
    this.#failures++;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#sendNow(), wait).unref();
  }
}

function notifyWaiters(batch: Batch | undefined, delivered: boolean): void {
  for (const waiter of batch?.waiters.splice(0) ?? []) waiter(delivered);
}
