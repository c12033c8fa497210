/** Reads stored runs as trials. A trial is one attempt at a task, and may consist of several runs. */
import { groupBy } from "../../runs/group-by.ts";
import type { Sql } from "../../store/read-only-sql.ts";
import { allRows, equalities } from "../statement.ts";

export interface Trial {
  task: string;
  release: string;
  number: number | null;
  /** It fails if any of its runs failed, and passes only if a check says so. */
  outcome: "pass" | "fail" | "unchecked";
  runs: number;
  weight: number;
  agents: string[];
  models: string[];
  labels: string[];
  /** The cost of the model calls that have a price. */
  usd: number | null;
  unpriced: number;
  /** From its first run's start to its last one's end, without waits for a person. */
  ms: number | null;
}

export type TrialScope = { release?: string; agent?: string; model?: string };

/** An imported transcript is a complete attempt, so imported runs are never grouped into one trial. */
const TRIALS = (conditions: string[]): string => `
  SELECT
    task_id AS task,
    release,
    trial AS number,
    source = 'live' AS live,
    multiIf(max(failed), 'fail', max(verdict = 'pass'), 'pass', 'unchecked') AS outcome,
    count() AS runs,
    min(sample_weight) AS weight,
    groupUniqArrayIf(agent, agent != '') AS agents,
    groupUniqArrayArray(runs.models) AS models,
    groupUniqArrayArray(runs.labels) AS labels,
    sum(cost_usd) AS usd,
    sum(unpriced_calls) AS unpriced,
    if(countIf(duration_ms IS NULL) > 0, NULL,
      greatest(0, dateDiff('microsecond', min(started_at), max(ended_at)) / 1000 - sum(waiting_ms))) AS ms
  FROM runs
  WHERE ${["task_id != ''", "source != 'replay'", ...conditions].join("\n    AND ")}
  GROUP BY task, release, source, number, if(source = 'import' OR number IS NULL, concat(trace_id, run_id), '') AS run
  ORDER BY task, release, number, run`;

/**
 * Live runs with a task id count only for a release that has no test runs, so that production never mixes with a test.
 */
export async function loadTrials(sql: Sql, scope: TrialScope): Promise<Trial[]> {
  const statement = { text: TRIALS(equalities(scope, ["release"])), values: scope };
  const all = await allRows<Trial & { live: number }>(sql, statement);
  const matching = filterByName(filterByName(all, "agents", scope.agent), "models", scope.model);
  const tested = new Set(matching.filter(({ live }) => !live).map(({ release }) => release));
  return matching.filter(({ live, release }) => !live || !tested.has(release));
}

/**
 * A trial that crashed early has no agent or model, but a filter must not drop it. It is kept if the name matches a
 * trial with the same number, since those were started together. If none of those has a name, it matches every name.
 */
function filterByName<Row extends Trial>(trials: Row[], field: "agents" | "models", name: string | undefined): Row[] {
  if (name === undefined) return trials;
  // A request names a model by its alias, while the response adds a date to the name.
  const isNamed = (each: string) => each === name || (field === "models" && each.replace(/-[\d-]{8,10}$/, "") === name);
  if (!trials.some((trial) => trial[field].some(isNamed))) return [];
  return [...groupBy(trials, ({ release, number }) => `${number} ${release}`).values()].flatMap((together) => {
    const names = together.flatMap((trial) => trial[field]);
    const keepsNameless = names.length === 0 || names.some(isNamed);
    return together.filter((trial) => (trial[field].length > 0 ? trial[field].some(isNamed) : keepsNameless));
  });
}

export const byTask = (trials: Trial[]): Map<string, Trial[]> => groupBy(trials, ({ task }) => task);
export const isChecked = ({ outcome }: Trial): boolean => outcome !== "unchecked";
export const hasPassed = ({ outcome }: Trial): boolean => outcome === "pass";
