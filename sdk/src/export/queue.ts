import type { Delivery } from "./transport.ts";

export interface Limits {
  /** A batch is sent when it has this many spans or bytes, or has waited this long. */
  batchSpans: number;
  batchBytes: number;
  delayMs: number;
  /** What is kept while the collector is away. Beyond it, the oldest batches go. */
  maxSpans: number;
  maxBytes: number;
}

export interface Sender<Span> {
  encode(spans: Span[]): Uint8Array | undefined;
  send(body: Uint8Array): Promise<Delivery>;
  report(failure: Delivery): void;
}

interface Batch {
  body: Uint8Array;
  spans: number;
  /** Callers of `flush` who wait for this batch's next attempt. */
  waiters: ((delivered: boolean) => void)[];
}

const RETRY_MS = { first: 500, most: 10_000 };

const isRetryable = (status: number): boolean => [0, 408, 429, 502, 503, 504].includes(status);

/** Batches spans and sends them in order, for as long as it takes. No timer of its own keeps the process alive. */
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
      this.#seal();
      if (this.#failures === 0) void this.#send();
    }
    this.#timer ??= setTimeout(() => this.#sendNow(), this.#limits.delayMs).unref();
  }

  /** Tries at once, and tells whether everything that was queued has arrived. */
  async flush(): Promise<boolean> {
    this.#seal();
    const results = this.#batches.map((batch) => new Promise<boolean>((resolve) => batch.waiters.push(resolve)));
    this.#sendNow();
    return (await Promise.all(results)).every(Boolean);
  }

  /** Hands over all that is not known to have arrived. A batch in flight may so arrive twice, and is stored once. */
  drain(): Uint8Array[] {
    this.#seal();
    return this.#batches.splice(0).map((batch) => batch.body);
  }

  #sendNow(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#seal();
    void this.#send();
  }

  #seal(): void {
    const spans = this.#spans.splice(0);
    const body = spans.length > 0 && this.#sender.encode(spans);
    this.#bytes = 0;
    if (body) this.#batches.push({ body, spans: spans.length, waiters: [] });
    while (this.#batches.length > 1 && this.#isFull()) {
      settle(this.#batches.shift(), false);
      if (this.#failures === 0) this.#sender.report({ status: 0, cause: "it is slower than the application" });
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
      const delivery = await this.#sender.send(batch.body);
      const isDelivered = delivery.status >= 200 && delivery.status < 300;
      if (!isDelivered) this.#sender.report(delivery);
      if (isRetryable(delivery.status)) {
        this.#backOff(delivery.retryAfterMs);
        break;
      }
      this.#failures = 0;
      if (this.#batches[0] === batch) this.#batches.shift();
      settle(batch, isDelivered);
    }
    this.#isSending = false;
  }

  #backOff(retryAfterMs: number | undefined): void {
    for (const batch of this.#batches) settle(batch, false);
    const wait = Math.min(retryAfterMs || RETRY_MS.first * 2 ** this.#failures, RETRY_MS.most);
    this.#failures++;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#sendNow(), wait).unref();
  }
}

function settle(batch: Batch | undefined, delivered: boolean): void {
  for (const waiter of batch?.waiters.splice(0) ?? []) waiter(delivered);
}
