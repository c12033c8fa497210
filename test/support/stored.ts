/** Records that go into a real table without a collector. */
import { afterAll, beforeAll } from "vitest";
import { BatchEncoder } from "../../collector/ingest/batch-encoder.ts";
import { insertOf, parseBatch } from "../../collector/spool/encoded-batch.ts";
import { Redactor } from "../../src/redaction/redactor.ts";
import { redactionSchema } from "../../src/redaction/settings.ts";
import { Database } from "../../src/store/database.ts";
import { migrate } from "../../src/store/migrate.ts";
import { insertRecords } from "../../src/store/records.ts";
import { newDatabase } from "./collector.ts";

export const encoder = new BatchEncoder(new Redactor(redactionSchema.parse({})));

export const batchOf = (records, receivedAt = Date.now()) => parseBatch(encoder.encode(records, receivedAt).payload);

/** A new database for the tests in scope. `store` makes one insert, and returns its summaries. */
export function useRecords() {
  const address = newDatabase();
  const database = new Database(address);
  beforeAll(() => migrate(address, null, {}));
  afterAll(() => database.close());
  async function store(...batches) {
    await insertRecords(database, insertOf(batches));
    return batches.map(({ summary }) => summary);
  }
  return { database, store };
}

export async function all(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}
