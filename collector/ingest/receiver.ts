import type { Logger } from "pino";
import { RUNLIGHT } from "../../src/contract/attributes.ts";
import { errorMessage } from "../../src/input/errors.ts";
import { decode, type Encoding } from "../../src/otlp/decode.ts";
import type { Signal, TelemetryRecord } from "../../src/otlp/record.ts";
import { exportResponse } from "../../src/otlp/responses.ts";
import type { Redactor } from "../../src/redaction/redactor.ts";
import type { Metrics } from "../runtime/metrics.ts";
import type { Spool } from "../spool/spool.ts";
import { BatchEncoder } from "./batch-encoder.ts";
import { BufferPool } from "./buffer-pool.ts";
import type { RateLimiter } from "./rate-limiter.ts";

export interface ExportRequest {
  signal: Signal | "metric";
  encoding: Encoding;
  body: Buffer;
  /** The records are history from a file, so the alerts must not take them for live traffic. */
  imported?: boolean;
}

interface ReceiverOptions {
  spool: Spool;
  redactor: Redactor;
  rateLimiter: RateLimiter;
  /** Whether each record is to be stored with its observation. That takes disk space, and makes it cheap to read back. */
  storesObservations(): boolean;
  /** Called after each write to the spool, whether or not it succeeded. */
  onAppend?(): void;
  metrics: Metrics;
  log: Logger;
}

const WARNING_INTERVAL_MS = 60_000;

/** The one path into the spool. HTTP, gRPC and the API's checks and feedback all use it. */
export class Receiver {
  readonly #options: ReceiverOptions;
  #encoder: BatchEncoder | undefined;
  #buffers = new BufferPool();
  #warnedAt = 0;

  constructor(options: ReceiverOptions) {
    this.#options = options;
  }

  /** Throws if the rate limit would refuse the request, so that its body need not be read. */
  admit(signal: ExportRequest["signal"]): void {
    if (signal !== "metric") this.#options.rateLimiter.admit();
  }

  /** Handles one OTLP export request, and returns the body of its reply once the records are on disk. */
  async receive({ signal, encoding, body, imported }: ExportRequest): Promise<Buffer> {
    if (signal === "metric")
      return exportResponse(signal, encoding, 0, "Runlight stores traces and logs; metrics are not stored");

    // Other requests may have used up the limit while this one's body arrived.
    const { rateLimiter } = this.#options;
    rateLimiter.admit();
    rateLimiter.chargeBytes(body.length);
    const { records, rejected, reasons } = decode(signal, encoding, body);
    rateLimiter.chargeRecords(records.length + rejected);
    if (imported) markImported(records);
    const failed = await this.accept(records);
    if (failed > 0) reasons.push(`${failed} could not be processed; the collector's --log-level debug shows why`);
    this.#options.metrics.accepted.inc({ signal }, records.length - failed);
    this.#options.metrics.rejected.inc({ signal }, rejected + failed);
    return exportResponse(signal, encoding, rejected + failed, reasons.join("; "));
  }

  /** Resolves once the records are synced to the spool, with the number that could not be encoded. */
  async accept(records: TelemetryRecord[]): Promise<number> {
    if (records.length === 0) return 0;
    return this.#buffers.use(async (buffer) => {
      this.#encoder ??= new BatchEncoder(this.#options.redactor);
      const storesObservations = this.#options.storesObservations();
      const { payload, failures } = this.#encoder.encode(records, Date.now(), buffer, storesObservations);
      if (failures.length > 0) this.#options.log.debug(errorMessage(failures[0]));
      await this.#append(payload).finally(this.#options.onAppend);
      return failures.length;
    });
  }

  /** Drops the buffers that earlier requests have grown. */
  releaseMemory(): void {
    this.#encoder = undefined;
    this.#buffers = new BufferPool();
  }

  #append(payload: Buffer): Promise<void> {
    return this.#options.spool.append(payload).catch((error) => {
      if (Date.now() - this.#warnedAt > WARNING_INTERVAL_MS) {
        this.#warnedAt = Date.now();
        this.#options.log.warn(`${errorMessage(error)}; senders are told to retry`);
      }
      throw error;
    });
  }
}

function markImported(records: TelemetryRecord[]): void {
  for (const { resource } of records) {
    if ((resource.text(RUNLIGHT.source) ?? "live") === "live") resource.set(RUNLIGHT.source, "import");
  }
}
