/** The rows that alerts read: live runs, calls and findings, in a window that ends at the time of evaluation. */
import type { StepColumn } from "../../src/store/views.ts";
import type { Objectives } from "../settings.ts";
import { literal } from "../sql/objectives.ts";
import { TO } from "../sql/placeholders.ts";
import { subquery } from "../sql/queries.ts";
import { all, ofRunsActive, runsActiveIn, runsEnded, STEP_TIME, STEP_TIME_COLUMNS, stepRows } from "../sql/scope.ts";

export const HOUR = 60;
export const DAY = 24 * HOUR;
const LAG_MINUTES = 5;

export const ago = (minutes: number): string => `subtractMinutes(${TO}, ${minutes})`;
export const within = (minutes: number, time = "ended_at"): string => `${time} >= ${ago(minutes)}`;

export class AlertScope {
  readonly objectives: Objectives;
  readonly #live: string;

  constructor(objectives: Objectives) {
    this.objectives = objectives;
    const { environments } = objectives;
    this.#live = `source = 'live'${environments.length > 0 ? ` AND environment IN (${environments.map(literal).join(", ")})` : ""}`;
  }

  /**
   * Returns one row if runs are being stored but none is recent. No other alert may fire then, because traces are
   * incomplete and a run whose retry or approval has not arrived looks like a failure.
   */
  lag(): string {
    return `SELECT dateDiff('millisecond', max(ended_at), ${TO}) AS value
FROM runs
WHERE ${all(runsActiveIn(ago(6 * HOUR)), this.#live)}
HAVING ${all(
      `max(ended_at) < ${ago(LAG_MINUTES)}`,
      // A run that closes after the quiet period is late by design.
      `countIf(has_root AND analysed_at BETWEEN ${ago(this.objectives.silence_minutes)} AND ${TO}
    AND analysed_at > addMinutes(ended_at, ${LAG_MINUTES})) >= ${this.objectives.min_volume}`,
    )}`;
  }

  runs(minutes: number): string {
    return this.#rows("runs", runsEnded(ago(minutes)));
  }

  calls(minutes: number, columns: StepColumn[]): string {
    const time = `${STEP_TIME} BETWEEN ${ago(minutes)} AND ${TO}`;
    return this.#rows(
      stepRows(["kind", ...STEP_TIME_COLUMNS, ...columns]),
      ofRunsActive(ago(minutes)),
      "kind = 'model'",
      time,
    );
  }

  /** This selects by the run's times, because some labels are given only when a run closes, long after their step. */
  findings(minutes: number): string {
    return this.#rows("findings", ofRunsActive(ago(minutes)), `started_at <= ${TO}`);
  }

  #rows(source: string, ...conditions: string[]): string {
    return `FROM ${source}\nWHERE ${all(...conditions, this.#live, `(SELECT count() FROM ${subquery(this.lag())}) = 0`)}`;
  }
}

/** A row for each group that meets all of `conditions`. */
export const firingGroups = (by: string[], value: string, rows: string, ...conditions: string[]): string =>
  `SELECT ${by.join(", ")}, toFloat64(${value}) AS value
${rows}
GROUP BY ALL
HAVING ${all(...conditions)}
ORDER BY value DESC
LIMIT 50`;
