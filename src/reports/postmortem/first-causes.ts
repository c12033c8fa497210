import { labelEntry } from "../../detectors/catalogue.ts";
import type { Blame } from "../../runs/finding.ts";
import type { PostmortemRuns, QueryContext } from "../incidents/query-context.ts";
import type { Impact } from "./impact.ts";

export interface FirstCause {
  label: string;
  blame: Blame;
  runs: number;
  /** The number of runs that would be expected from the rate outside the incident. */
  usual_runs: number | null;
  /** The step where it most often began, and its share of the runs. */
  step_kind: string;
  step_name: string;
  step_share: number;
  message: string;
  example_runs: string[];
}

type Row = Omit<FirstCause, "usual_runs"> & { other_runs: number };

export const excessOf = ({ runs, usual_runs }: FirstCause): number => runs - (usual_runs ?? 0);

/**
 * Sorted by the excess over the usual count. A run that recovered has no first cause, so it counts under the incident's
 * label.
 */
export async function firstCauses(
  context: QueryContext,
  selection: PostmortemRuns,
  impact: Impact,
): Promise<FirstCause[]> {
  const { ofAgents, during } = context.conditions(selection);
  const rows = await context.query<Row>(
    "causes",
    `
    SELECT
      label,
      blame,
      sum(inside) AS runs,
      sum(outside) AS other_runs,
      argMax(kind, inside) AS step_kind,
      argMax(name, inside) AS step_name,
      max(inside) / runs AS step_share,
      argMax(said, inside) AS message,
      argMax(examples, inside) AS example_runs
    FROM (
      SELECT
        label, blame, step_kind AS kind, step_name AS name,
        sumIf(sample_weight, during) AS inside,
        sumIf(sample_weight, NOT during) AS outside,
        argMaxIf(message, run_id, during) AS said,
        groupArraySortedIf(2)(run_id, during) AS examples
      FROM (
        SELECT run_id, label, blame, step_kind, step_name, message, sample_weight, ${during("run_ended_at")} AS during
        FROM findings
        WHERE (is_first_cause OR (label = {label:String} AND severity != 'error'))
          AND ${context.ofRuns(ofAgents)}
        ORDER BY is_first_cause DESC, position
        LIMIT 1 BY run_id)
      GROUP BY label, blame, kind, name)
    GROUP BY label, blame
    HAVING runs > 0
    ORDER BY runs DESC, label`,
  );
  const scale = impact.other_runs > 0 ? impact.runs / impact.other_runs : null;
  return rows
    .map(({ other_runs, ...row }) => ({ ...row, usual_runs: scale === null ? null : other_runs * scale }))
    .sort((a, b) => excessOf(b) - excessOf(a));
}

/** Picks a cause that explains at least a third of the excess runs, and prefers one that is not just a symptom. */
export function leadingCause(causes: FirstCause[], impact: Impact): FirstCause | undefined {
  const excess = impact.affected_runs - impact.runs * (impact.usual_rate ?? 0);
  const large = causes.filter((cause) => excessOf(cause) >= excess / 3);
  return large.find(({ label }) => !labelEntry(label)?.symptom) ?? large[0];
}
