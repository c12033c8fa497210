/** The rows that alerts read: live runs, calls and findings, in a window that ends at the time of evaluation. */

import { all } from "../../src/sql/expressions.ts";
import { RUNS } from "../../src/sql/rollups.ts";
import type { StepColumn } from "../../src/store/views.ts";
import type { Objectives } from "../settings.ts";
import { literal } from "../sql/objectives.ts";
import { TO } from "../sql/placeholders.ts";
import { rolledUp } from "../sql/rolled-up.ts";
import { ofRunsActive, runsActiveIn, runsEnded, STEP_TIME, STEP_TIME_COLUMNS, stepRows } from "../sql/scope.ts";

export const HOUR = 60;
export const DAY = 24 * HOUR;

/** Values of `reuseIntervals`, for a rule that reads hours or days of runs, and for one that reads weeks. */
export const REUSE = { days: 5, weeks: 15 };

export const ago = (minutes: number): string => `subtractMinutes(${TO}, ${minutes})`;
export const within = (minutes: number, time = "ended_at"): string => `${time} >= ${ago(minutes)}`;

/** Who asked for a run, or `''`. One person's retries are not independent evidence of anything. */
export const CALLER = "if(user_id != '', user_id, conversation_id)";

export class AlertScope {
  readonly objectives: Objectives;
  readonly #live: string;

  constructor(objectives: Objectives) {
    this.objectives = objectives;
    const { environments } = objectives;
    this.#live = `source = 'live'${environments.length > 0 ? ` AND environment IN (${environments.map(literal).join(", ")})` : ""}`;
  }

  /** Unlike `runs`, this includes runs that ended after the time of evaluation. */
  activeRuns(minutes: number): string {
    return this.rows("runs", runsActiveIn(ago(minutes)));
  }

  runs(minutes: number): string {
    return this.runsSince(ago(minutes));
  }

  runsSince(from: string): string {
    return this.rows("runs", runsEnded(from));
  }

  /** As `runsSince`, mostly from the rollup. `cuts` are the other times with which the query compares a run's end. */
  rolledUpRuns(columns: string[], from: string, cuts: string[]): string {
    return `FROM ${rolledUp(RUNS, { columns, from, cuts, seconds: 3600, filters: [this.#live] })}`;
  }

  /** A time on the clock of the objectives' time zone. */
  local(time: string): string {
    return `toTimeZone(${time}, '${this.objectives.time_zone}')`;
  }

  calls(minutes: number, columns: StepColumn[]): string {
    const time = `${STEP_TIME} BETWEEN ${ago(minutes)} AND ${TO}`;
    return this.rows(
      stepRows(["kind", ...STEP_TIME_COLUMNS, ...columns]),
      ofRunsActive(ago(minutes)),
      "kind = 'model'",
      time,
    );
  }

  /** This selects by the run's times, because some labels are given only when a run closes, long after their step. */
  findings(minutes: number): string {
    return this.rows("findings", ofRunsActive(ago(minutes)), `started_at <= ${TO}`);
  }

  rows(source: string, ...conditions: string[]): string {
    return `FROM ${source}\nWHERE ${all(...conditions, this.#live)}`;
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
