import pLimit from "p-limit";
import { groupBy } from "../../src/runs/group-by.ts";
import type { Database } from "../../src/store/database.ts";
import {
  copyToTraces,
  type LinkScope,
  type ResolvedLink,
  removePending,
  resolvePendingLinks,
} from "../../src/store/pending-links.ts";
import type { Storage } from "../../src/store/storage.ts";
import type { Dispatcher } from "./dispatcher.ts";
import type { Job } from "./job.ts";

const NOTHING: LinkScope = { receivedSince: Number.POSITIVE_INFINITY, runVersionSince: Number.POSITIVE_INFINITY };
const EVERYTHING: LinkScope = { ...NOTHING, receivedSince: 0 };
/** A collector can die between storing a run and linking to it, and never start again. This catches what it left. */
const FULL_SCAN_INTERVAL_MS = 3_600_000;

/**
 * Moves each pending annotation (a check, a score or feedback) into the trace of the run that it names.
 *
 * It looks only at what this collector has stored since its last look: new annotations, and new runs. Annotations whose
 * run never comes therefore cost almost nothing. Every collector stores first and looks afterwards, so of two that
 * store an annotation and its run at the same time, at least one sees both.
 */
export class AnnotationLinker {
  readonly #storage: Storage;
  readonly #dispatcher: Dispatcher;
  readonly #mutex = pLimit(1);
  #scope = NOTHING;
  #fullScanAt = 0;

  constructor(storage: Storage, dispatcher: Dispatcher) {
    this.#storage = storage;
    this.#dispatcher = dispatcher;
  }

  /** Makes the next look include more annotations or runs. */
  include({ receivedSince, runVersionSince }: Partial<LinkScope>): void {
    this.#scope = {
      receivedSince: Math.min(this.#scope.receivedSince, receivedSince ?? Number.POSITIVE_INFINITY),
      runVersionSince: Math.min(this.#scope.runVersionSince, runVersionSince ?? Number.POSITIVE_INFINITY),
    };
  }

  link(): Promise<void> {
    return this.#mutex(async () => {
      if (Date.now() >= this.#fullScanAt) this.include(EVERYTHING);
      const scope = this.#scope;
      if (!Object.values(scope).some(Number.isFinite)) return;
      this.#scope = NOTHING;
      try {
        const database = await this.#storage.database();
        for await (const links of resolvePendingLinks(database, scope)) await this.#move(database, links);
      } catch (error) {
        this.include(scope);
        throw error;
      }
      if (scope.receivedSince === 0) this.#fullScanAt = Date.now() + FULL_SCAN_INTERVAL_MS;
    });
  }

  /** The pending record is removed only after its run is analysed again, so a crash at any point loses nothing. */
  async #move(database: Database, links: ResolvedLink[]): Promise<void> {
    await copyToTraces(database, links);
    const byTrace = groupBy(links, ({ traceId }) => traceId);
    const jobs = Array.from(byTrace, ([traceId, own]): Job => {
      const minRecords = Math.max(...own.map(({ records }) => records));
      const change = { runIds: own.map(({ runId }) => runId) };
      return { traceId, close: own.every(({ closed }) => closed), minRecords, change };
    });
    await this.#dispatcher.submit(jobs, (done) =>
      removePending(
        database,
        done.flatMap(({ traceId }) => byTrace.get(traceId) ?? []),
      ),
    );
  }
}
