import { FINDING_FILTERS } from "../../reviews/constants.ts";
import type { FindingSelection } from "../../reviews/requests.ts";
import { runSelectionSchema } from "../../runs/run-filter.ts";
import { runCondition } from "../run-list.ts";

/** The filters of the list of runs read these columns under the names that the view `runs` gives them. */
const AS_IN_RUNS = `
  run_id, trace_id, service, environment, release, agent, source, label, [label] AS labels,
  run_started_at AS started_at, run_ended_at AS ended_at, run_attributes AS attributes,
  run_models AS models, run_request_models AS request_models`;

export interface SelectedRows {
  parameters: Record<string, unknown>;
  /** Returns a subquery over the selected rows of a view, with these columns besides the run's and `label`. */
  of(view: "findings" | "reviews", columns: string): string;
}

export function selectRows(selection: FindingSelection, now: number): SelectedRows {
  const names = ["from", "to", "zone", "where", ...FINDING_FILTERS] as const;
  const filter = runSelectionSchema.parse(Object.fromEntries(names.map((name) => [name, selection[name]])));
  const { condition, parameters } = runCondition(filter, now);
  return {
    parameters,
    of: (view, columns) => `(SELECT * FROM (SELECT ${AS_IN_RUNS}, ${columns} FROM ${view}) WHERE ${condition})`,
  };
}
