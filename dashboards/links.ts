import type { StepKind } from "../src/runs/step.ts";
import type { RunFilters, RunsLink } from "./definition.ts";

/** These two are for alerts, whose links open every run that was active while they fired. */
export const FAILED: RunsLink = { to: "runs", where: { failed: ["true"] } };
export const labelled = (...label: string[]): RunsLink => ({ to: "runs", where: { label } });

type Details = Pick<RunsLink, "columns" | "terms" | "figures">;

/** `figures` are given as what each one adds to `where`. */
function toRuns(where: RunFilters, { figures, ...fromRow }: Details): RunsLink {
  const narrowed = Object.entries(figures ?? {}).map(([name, more]) => {
    const joined = Object.entries(more).map(([id, values]) => [
      id,
      [...(where[id as keyof RunFilters] ?? []), ...values],
    ]);
    return [name, { ...where, ...Object.fromEntries(joined) }];
  });
  return { to: "runs", where, ...fromRow, ...(figures && { figures: Object.fromEntries(narrowed) }) };
}

/** For a panel that reads `runs`, `findings` or `stepsOfRuns`, which count a run when it ended. */
export const endedRuns = (where: RunFilters = {}, details: Details = {}): RunsLink =>
  toRuns({ ended: ["true"], ...where }, details);

/** For a panel that reads `steps`, which counts a step when it ended. One step must satisfy all the terms. */
export const runsWithStep = (kind: StepKind, terms: string[] = [], details: Details = {}): RunsLink =>
  toRuns({ with_step: [`kind=${kind}`, ...terms] }, details);

/** The step's field must equal the clicked series, or the given column of the clicked row. */
export const byStep = (field: string, column = "series"): Details => ({
  terms: { with_step: { [`${field}=`]: column } },
});

export const HAS_FAILED: RunFilters = { failed: ["true"] };
export const HAS_COST: RunFilters = { with: ["cost_usd>=0"] };
export const CAPACITY_ERRORS = ["error_class=rate_limit", "error_class=quota_exhausted", "error_class=overloaded"];
