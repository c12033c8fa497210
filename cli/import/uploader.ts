import { setTimeout as sleep } from "node:timers/promises";
import { RETRY_SECONDS } from "../../collector/http/api-error.ts";
import { SOURCE_HEADER } from "../../collector/ingest/source-header.ts";
import { encodeJson } from "../../src/otlp/encode-json.ts";
import type { Signal, TelemetryRecord } from "../../src/otlp/record.ts";
import { SIGNALS } from "../../src/otlp/signals.ts";
import { type Client, ResponseError } from "../client.ts";

const BATCH_BYTES = 2 * 2 ** 20;
const MAX_ATTEMPTS = 60;

interface Item {
  record: TelemetryRecord;
  place: string;
}

/** Sends records to the collector in batches. It retries after a 503, and splits a batch in half after a 413. */
export class Uploader {
  readonly sent: Record<Signal, number> = { span: 0, log: 0 };
  readonly #client: Client;
  readonly #onProblem: (place: string, problem: string) => void;
  #items: Item[] = [];
  #bytes = 0;

  constructor(client: Client, onProblem: (place: string, problem: string) => void) {
    this.#client = client;
    this.#onProblem = onProblem;
  }

  async add(record: TelemetryRecord, place: string): Promise<void> {
    this.#items.push({ record, place });
    this.#bytes += 300 + (record.signal === "log" ? record.body.length : 0);
    for (const [key, value] of record.attributes) this.#bytes += 40 + key.length + value.length;
    if (this.#bytes >= BATCH_BYTES) await this.finish();
  }

  async finish(): Promise<void> {
    const items = this.#items;
    this.#items = [];
    this.#bytes = 0;
    for (const signal of ["span", "log"] as const)
      await this.#send(
        signal,
        items.filter(({ record }) => record.signal === signal),
      );
  }

  async #send(signal: Signal, items: Item[], tries = 1): Promise<void> {
    if (items.length === 0) return;
    try {
      const body = encodeJson(
        signal,
        items.map(({ record }) => record),
      );
      await this.#client.postText(SIGNALS[signal].path, body, { [SOURCE_HEADER]: "import" });
      this.sent[signal] += items.length;
    } catch (error) {
      if (!(error instanceof ResponseError)) throw error;
      if (error.status === 503 && tries < MAX_ATTEMPTS) {
        await sleep((error.retrySeconds ?? RETRY_SECONDS) * 1000);
        await this.#send(signal, items, tries + 1);
      } else if (error.status === 413 && items.length > 1) {
        await this.#send(signal, items.slice(0, items.length >> 1));
        await this.#send(signal, items.slice(items.length >> 1));
      } else if (error.status === 413) {
        this.#onProblem(
          items[0]?.place ?? "",
          "one record is larger than the collector's limit on the size of a request",
        );
      } else {
        throw error;
      }
    }
  }
}
