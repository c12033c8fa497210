/** Compares the runs in the database with the runs that were sent. */
import { groupBy } from "../../src/runs/group-by.ts";
import type { RunFacts } from "../input/known-runs.ts";
import type { ClickHouse } from "../systems/clickhouse.ts";

/** Each list has one sentence for each run. */
export interface Audit {
  lost: string[];
  /** Also the runs that nobody sent, because they count another run's steps a second time. */
  doubled: string[];
  wrong: string[];
}

const EXAMPLES = 3;

/** It reads the public views, as a user would. A run with two rows in each of them comes back four times. */
const STORED_RUNS = `
  SELECT run_id AS runId, trace_id AS traceId, ending, calls,
    ifNull(input_tokens, 0) AS inputTokens, ifNull(output_tokens, 0) AS outputTokens,
    checks, verdict, rating, review_ms AS reviewMs
  FROM runlight.runs AS runs
  LEFT JOIN (
    SELECT run_id, countEqual(kind, 'check') AS checks,
      arrayStringConcat(arraySort(arrayFilter((id, k) -> k IN ('model', 'tool'), span_id, kind)), ' ') AS calls
    FROM runlight.steps_by_run
  ) AS steps USING run_id`;

export const storedRuns = (database: ClickHouse): Promise<RunFacts[]> => database.rows(STORED_RUNS);

export function auditRuns(sent: RunFacts[], stored: RunFacts[]): Audit {
  const audit: Audit = { lost: [], doubled: [], wrong: [] };
  const unclaimed = groupBy(stored, ({ runId }) => runId);
  for (const run of sent) {
    const [row, ...others] = unclaimed.get(run.runId) ?? [];
    unclaimed.delete(run.runId);
    const differences = row ? differencesOf(run, row) : [];
    if (!row) audit.lost.push(`run ${run.runId} is missing`);
    else if (others.length > 0) audit.doubled.push(`run ${run.runId} is stored more than once`);
    else if (differences.length > 0) audit.wrong.push(`run ${run.runId} has ${differences.join(", and ")}`);
  }
  for (const runId of unclaimed.keys()) audit.doubled.push(`run ${runId} is stored, but was never sent`);
  return audit;
}

const differencesOf = (sent: RunFacts, stored: RunFacts): string[] =>
  (Object.keys(sent) as (keyof RunFacts)[])
    .filter((key) => sent[key] !== stored[key])
    .map((key) => `${key} ${JSON.stringify(stored[key])} in place of ${JSON.stringify(sent[key])}`);

/** One line for each kind of failure, with a few examples. A clean audit has none. */
export const failuresOf = (audit: Audit): string[] =>
  (Object.entries(audit) as [string, string[]][])
    .filter(([, runs]) => runs.length > 0)
    .map(([kind, runs]) => `${runs.length} ${kind}: ${runs.slice(0, EXAMPLES).join("; ")}`);
