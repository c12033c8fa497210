import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { errorMessage } from "../../input/errors.ts";
import { type Address, Database } from "../database.ts";
import type { Storage } from "../storage.ts";
import { LeaseTakenError } from "./lease.ts";
import { NoSpaceError, type PartitionOptions, RunPartitioner } from "./partition-runs.ts";

const LIMITS = {
  leaseSeconds: 30,
  rangeRows: 100_000,
  settleMs: 1000,
  // A collector gives up on an insert after two minutes.
  graceMs: 120_000,
  reserveBytes: 256 * 2 ** 20,
};
const STATEMENT_TIMEOUT_MS = 3_600_000;
const RETRY_MS = 10_000;
const MAX_RETRY_MS = 600_000;

/** Partitions the runs on each server that needs it, and tries again until that is done. Returns a way to stop it. */
export function partitionInBackground(
  storage: Storage,
  writers: Address[],
  log: PartitionOptions["log"],
): () => Promise<void> {
  const stopping = new AbortController();
  const { signal } = stopping;
  const options = { ...LIMITS, log, signal, holder: randomUUID() };
  let database: Database | undefined;

  async function partitionEach(): Promise<boolean> {
    // The pipeline reports a database that cannot be reached or migrated.
    const layout = await storage.layout().catch(() => undefined);
    if (!layout) return false;
    for (const address of writers.slice(0, layout.replicated ? 1 : undefined)) {
      signal.throwIfAborted();
      database = new Database(address, STATEMENT_TIMEOUT_MS);
      await new RunPartitioner(database, layout, options).run().finally(() => database?.close());
    }
    return true;
  }

  async function retryUntilDone(): Promise<void> {
    for (let failures = 0; !signal.aborted; ) {
      let delay = RETRY_MS;
      try {
        if (await partitionEach()) return;
      } catch (error) {
        if (!signal.aborted && !(error instanceof LeaseTakenError)) {
          delay = error instanceof NoSpaceError ? MAX_RETRY_MS : Math.min(RETRY_MS * 2 ** failures++, MAX_RETRY_MS);
          log.warn(`partitioning stored_runs will be tried again in ${delay / 1000} s: ${errorMessage(error)}`);
        }
      }
      await sleep(delay, undefined, { signal }).catch(() => {});
    }
  }

  void retryUntilDone();
  // A statement of the copy can take long, and it is safe to abandon, so stopping does not wait for it.
  return async () => {
    stopping.abort();
    await database?.close();
  };
}
