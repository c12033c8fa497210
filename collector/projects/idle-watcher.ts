import { SETTLE_MS } from "../../src/store/changed-runs.ts";
import type { Activity } from "../runtime/activity.ts";

export interface WatchedProject {
  database: string;
  activity: Activity;
  releaseMemory(): void;
}

/** For each database that exists, a text that changes with its runs. */
type ReadSizes = (databases: string[]) => Promise<Map<string, string>>;

const RELEASE_MS = 60_000;
/** The hours in which runs changed have settled by then, so they can be linked and rolled up. */
export const FIRST_SWEEP_MS = SETTLE_MS + 60_000;
/** The later sweeps find what only time changes, such as the runs that retention deletes. */
export const LATER_SWEEP_MS = 3 * 3_600_000;

/**
 * Looks after the projects that do not poll ClickHouse themselves. With one query for all of them, it wakes those in
 * which another collector has stored runs, so that this one can take over their alerts and close their open runs.
 */
export class IdleWatcher {
  readonly #projects: WatchedProject[];
  readonly #readSizes: ReadSizes;
  /** Each project's count of activity just after its last sweep. */
  readonly #swept = new Map<WatchedProject, number>();
  #sizes: Map<string, string> | undefined;

  constructor(projects: WatchedProject[], readSizes: ReadSizes) {
    this.#projects = projects;
    this.#readSizes = readSizes;
  }

  /** The first look wakes every project that has a database. */
  async look(): Promise<void> {
    for (const project of this.#projects) this.#tend(project);
    const before = this.#sizes;
    try {
      this.#sizes = await this.#readSizes(this.#projects.map(({ database }) => database));
    } catch (error) {
      // After a start in an outage, any project may have alerts that are firing, or be owed a page about the outage.
      if (!before) for (const { activity } of this.#projects) activity.note();
      this.#sizes ??= new Map();
      throw error;
    }
    for (const { database, activity } of this.#projects)
      if (this.#sizes.get(database) !== before?.get(database)) activity.note();
  }

  #tend(project: WatchedProject): void {
    const { activity } = project;
    const idleMs = Date.now() - activity.lastAt;
    if (idleMs >= RELEASE_MS) project.releaseMemory();
    const isSwept = this.#swept.get(project) === activity.count;
    if (activity.count === 0 || idleMs < (isSwept ? LATER_SWEEP_MS : FIRST_SWEEP_MS)) return;
    activity.note();
    this.#swept.set(project, activity.count);
  }
}
