import pLimit from "p-limit";
import { ChangedRuns, SETTLE_MS } from "../../src/store/changed-runs.ts";
import type { Database } from "../../src/store/database.ts";
import { inGroups } from "../../src/store/records.ts";
import { nextVersion } from "../../src/store/runs.ts";
import type { Storage } from "../../src/store/storage.ts";
import { findTracePairs, type NewRuns, saveLinks } from "../../src/store/trace-links.ts";
import { growingCache } from "../runtime/growing-cache.ts";
import type { Dispatcher } from "./dispatcher.ts";

const HOURS_PER_QUERY = 24;

/**
 * Links the traces that may hold parts of one run, and has them analysed together.
 *
 * It looks for partners of the runs that this collector has stored since its last look. Every collector stores first and
 * looks afterwards, so of two that store the parts of a run at the same time, at least one sees both.
 */
export class TraceLinker {
  readonly #storage: Storage;
  readonly #dispatcher: Dispatcher;
  readonly #mutex = pLimit(1);
  /** A pair that turns out to be two runs is found again after its analysis, and must not be analysed for ever. */
  readonly #linked = growingCache<true>(100_000);
  #sinceVersion = Number.POSITIVE_INFINITY;
  #hasLooked = false;

  constructor(storage: Storage, dispatcher: Dispatcher) {
    this.#storage = storage;
    this.#dispatcher = dispatcher;
  }

  /** Makes the next look include the runs that have this version or a higher one. */
  include(version: number): void {
    this.#sinceVersion = Math.min(this.#sinceVersion, version);
  }

  /** With `close`, the joined runs are closed even if their quiet period has not passed. */
  link(close = false): Promise<void> {
    return this.#mutex(async () => {
      const database = await this.#storage.database();
      // The last process may have ended between storing a run and looking for its partner.
      if (!this.#hasLooked) this.include((await nextVersion(database)) - SETTLE_MS * 1000);
      this.#hasLooked = true;
      // A join can free a run, or give one new keys, so it looks until nothing is left.
      for (let found = 1; found > 0 && Number.isFinite(this.#sinceVersion); ) {
        const version = this.#sinceVersion;
        this.#sinceVersion = Number.POSITIVE_INFINITY;
        try {
          found = await this.#link(database, { version }, close);
        } catch (error) {
          this.include(version);
          throw error;
        }
      }
    });
  }

  /** Looks again at the hours that have settled. This finds what a collector left that never started again. */
  async catchUp(): Promise<void> {
    const database = await this.#storage.database();
    await new ChangedRuns(database, "trace-links").consume(async (all) => {
      for (const hours of inGroups(all, HOURS_PER_QUERY))
        await this.#mutex(() => this.#link(database, { hours }, false));
    });
  }

  async #link(database: Database, runs: NewRuns, close: boolean): Promise<number> {
    const pairs = (await findTracePairs(database, runs)).filter(
      ({ seeker, found }) => !this.#linked.has(seeker + found),
    );
    if (pairs.length === 0) return 0;
    await saveLinks(database, pairs);
    // The analysis of a trace covers all that are linked with it. A large trace is never joined, so nothing in it changes.
    const jobs = [...new Set(pairs.map(({ seeker }) => seeker))].map((traceId) => ({ traceId, close, change: {} }));
    await this.#dispatcher.submit(jobs, () => {});
    for (const { seeker, found } of pairs) this.#linked.set(seeker + found, true);
    return pairs.length;
  }
}
