import type { Logger } from "pino";
import type { DiskSpace } from "../../src/store/health.ts";
import type { PipelineObserver } from "../pipeline.ts";
import { CAUSES, type Cause, type Condition, condition, KINDS, type Kind } from "./conditions.ts";
import { diagnose } from "./diagnose.ts";

export interface ActiveCondition extends Condition {
  /** When this collector first saw the cause, in epoch milliseconds. */
  since: number;
}

/** A cause that comes and goes is logged at most this often. */
const MIN_LOG_INTERVAL_MS = 60_000;
const REMINDER_MS: Record<Kind, number> = { refusal: 600_000, outage: 600_000, warning: 3_600_000 };
/** One bad request can be alone in its segment, so it takes several in a row to suspect the table. */
const REJECTED_SEGMENTS = 3;

/** These can come from one statement, while all the others work. */
const STATEMENT_CAUSES = new Set<Cause>(["overloaded", "clickhouse_error", "collector_error"]);
/** These have cost no data yet. */
const HARMLESS_CAUSES = new Set<Cause>([
  "data_disk_low",
  "clickhouse_disk_low",
  "projects_not_separated",
  "judge_failing",
]);
const CAUSE_ORDER = Object.keys(CAUSES);

/**
 * Knows what is wrong with the collector, and logs each change. Every source, such as a stage of the pipeline or a
 * periodic check, holds at most one condition, until it reports again. Reading the state never waits for ClickHouse.
 */
export class Health implements PipelineObserver {
  /** The last readings. A disk that could not be read is absent. */
  readonly disks: Record<"collector" | "clickhouse", DiskSpace[]> = { collector: [], clickhouse: [] };
  /** Whether the schema has been brought up to date since the collector started. */
  migrated = false;
  readonly #log: Logger;
  readonly #bySource = new Map<string, Condition>();
  readonly #logged = new Map<Cause, { at: number; endLogged: boolean }>();
  #active: ActiveCondition[] = [];
  #rejectedSegments = 0;

  constructor(log: Logger) {
    this.#log = log;
  }

  /** One for each cause, the most serious first. */
  get conditions(): readonly ActiveCondition[] {
    return this.#active;
  }

  /** The conditions that keep new runs from being stored. */
  get blocking(): ActiveCondition[] {
    return this.#active.filter(({ kind }) => kind !== "warning");
  }

  /** Why stored data may be incomplete, in characters that a header can hold. */
  get dataWarning(): string | undefined {
    const worst = this.#active.find(({ cause }) => !HARMLESS_CAUSES.has(cause));
    return worst && summary(worst).replace(/[^ -~]/g, "?");
  }

  has(source: string): boolean {
    return this.#bySource.has(source);
  }

  /** Replaces the source's condition. With undefined, the source has found nothing wrong. */
  report(source: string, found: Condition | undefined): void {
    if (found) this.#bySource.set(source, found);
    else if (!this.#bySource.delete(source)) return;
    this.#update();
  }

  async watch<Result>(source: string, isEssential: boolean, task: () => Promise<Result>): Promise<Result> {
    try {
      const result = await task();
      this.report(source, undefined);
      return result;
    } catch (error) {
      const found = diagnose(error, !this.migrated);
      const isPartial = !isEssential && STATEMENT_CAUSES.has(found.cause);
      const message = `Some runs are missing or out of date, because ${source} fails. ${found.message}`;
      this.report(source, isPartial ? condition("analysis_failing", message, found.advice) : found);
      throw error;
    }
  }

  noteSegment(stored: number, setAside: number): void {
    if (setAside > 0) this.noteSetAsideFiles(true);
    if (stored > 0) this.#rejectedSegments = 0;
    else if (setAside > 0) this.#rejectedSegments++;
    this.#reportRejections();
  }

  noteSetAsideFiles(exist: boolean): void {
    const message = "ClickHouse rejected some records, so their runs are missing or incomplete. The spool keeps them.";
    this.report("set aside", exist ? condition("records_set_aside", message) : undefined);
    if (!exist) this.#rejectedSegments = 0;
    this.#reportRejections();
  }

  #reportRejections(): void {
    const rejected = condition("rows_rejected", "ClickHouse rejects every record that the collector sends it.");
    this.report("rejections", this.#rejectedSegments >= REJECTED_SEGMENTS ? rejected : undefined);
  }

  #update(): void {
    const now = Date.now();
    const before = new Map(this.#active.map((each) => [each.cause, each]));
    const found = new Map([...this.#bySource.values()].map((each) => [each.cause, each]));
    // Any other reason that nothing is stored says more than this one.
    if ([...found.values()].some(({ cause, kind }) => kind !== "warning" && cause !== "starting"))
      found.delete("starting");
    this.#active = [...found.values()]
      .map((each) => ({ ...each, since: before.get(each.cause)?.since ?? now }))
      .sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || rank(a) - rank(b));

    for (const each of this.#active) this.#logPresence(each, now);
    for (const [cause, { kind }] of before) if (!found.has(cause)) this.#logEnd(cause, kind);
  }

  #logPresence(active: Condition, now: number): void {
    const { cause, kind } = active;
    const last = this.#logged.get(cause);
    if (last && now - last.at < (last.endLogged ? MIN_LOG_INTERVAL_MS : REMINDER_MS[kind])) return;
    this.#logged.set(cause, { at: now, endLogged: false });
    const level = kind === "refusal" ? "error" : cause === "starting" ? "info" : "warn";
    this.#log[level]({ cause, kind }, summary(active));
  }

  #logEnd(cause: Cause, kind: Kind): void {
    const last = this.#logged.get(cause);
    if (!last || last.endLogged) return;
    last.endLogged = true;
    const recovered = kind !== "warning" && this.blocking.length === 0;
    this.#log.info(
      { cause, kind },
      `The condition ${cause} has ended${recovered ? ", and runs are stored again" : ""}.`,
    );
  }
}

const rank = ({ cause }: Condition): number => CAUSE_ORDER.indexOf(cause);

const EFFECTS: Record<Kind, string> = {
  refusal: "New runs are not being stored, and this needs a person. ",
  outage: "New runs are not being stored for now. ",
  warning: "",
};

/** The effect, the cause and the advice, on one line. */
const summary = ({ kind, message, advice }: Condition): string => `${EFFECTS[kind]}${message} ${advice}`;
