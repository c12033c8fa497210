import type { Database } from "../database.ts";

const VIEW = "stored_runs_lease";

/** Another collector holds the lease. */
export class LeaseTakenError extends Error {}

/**
 * Lets one collector at a time partition a server's runs. The lease is a view whose comment names the holder. Two
 * collectors can take a free lease at the same moment. The later one wins, and the other stops at its next `hold`.
 */
export class Lease {
  readonly #database: Database;
  readonly #seconds: number;
  readonly #holder: string;

  /** The lease is free for others `seconds` after it was last renewed. */
  constructor(database: Database, seconds: number, holder: string) {
    this.#database = database;
    this.#seconds = seconds;
    this.#holder = holder;
  }

  /** Takes or renews the lease, or throws a `LeaseTakenError`. */
  async hold(): Promise<void> {
    const [lease] = await this.#database.rows<{ holder: string; age: number }>(
      `SELECT comment AS holder, now() - metadata_modification_time AS age
       FROM system.tables
       WHERE database = currentDatabase() AND name = '${VIEW}'`,
    );
    const isOurs = lease?.holder === this.#holder;
    if (lease && !isOurs && lease.age < this.#seconds) throw new LeaseTakenError();
    if (lease && isOurs && lease.age < this.#seconds / 3) return;
    await this.#database.command(`CREATE OR REPLACE VIEW ${VIEW} AS (SELECT 1) COMMENT '${this.#holder}'`);
  }

  /** Keeps the lease while `task` runs, however long one of its statements takes. */
  async during(task: () => Promise<void>): Promise<void> {
    await this.hold();
    let renewal = Promise.resolve();
    // The task calls `hold` before each step, and so meets any error that a renewal met.
    const renew = () => {
      renewal = renewal.then(() => this.hold()).catch(() => {});
    };
    const timer = setInterval(renew, Math.max(1, this.#seconds / 6) * 1000);
    try {
      await task();
    } finally {
      clearInterval(timer);
      await renewal;
    }
  }

  async exists(): Promise<boolean> {
    const [view] = await this.#database.rows<{ result: number }>(`EXISTS VIEW ${VIEW}`);
    return Boolean(view?.result);
  }

  release(): Promise<void> {
    return this.#database.command(`DROP VIEW IF EXISTS ${VIEW}`);
  }
}
