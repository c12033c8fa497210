import type { TelemetryRecord } from "./record.ts";

/** The request as a whole cannot be read. The message is for the sender. */
export class DecodeError extends Error {}

/** The request holds more than a collector can take at once. */
export class TooLargeError extends Error {}

/** One record cannot be read. The other records of its request are still accepted. */
export class RecordError extends Error {}

/** A limit on bytes is not enough, because tiny items take far more memory when decoded than on the wire. */
export const MAX_RECORDS = 200_000;
export const MAX_ITEMS = 2_000_000;
export const MAX_NESTING = 64;
export const TOO_DEEP = `[cut: nested more than ${MAX_NESTING} levels deep]`;
const MAX_REASONS = 3;

/** The valid records of one request, and the reasons why the others were rejected. */
export class Batch {
  readonly records: TelemetryRecord[] = [];
  readonly reasons: string[] = [];
  rejected = 0;
  #items = 0;

  add(decode: () => TelemetryRecord): void {
    const position = this.records.length + this.rejected + 1;
    if (position > MAX_RECORDS) throw new TooLargeError(`more than ${MAX_RECORDS} records in one request`);
    try {
      this.records.push(decode());
    } catch (error) {
      if (!(error instanceof RecordError)) throw error;
      this.rejected++;
      if (this.reasons.length < MAX_REASONS) this.reasons.push(`record ${position}: ${error.message}`);
    }
  }

  /** Counts an attribute, event, link or list element. */
  countItem(): void {
    if (++this.#items > MAX_ITEMS) throw new TooLargeError(`more than ${MAX_ITEMS} values in one request`);
  }
}
