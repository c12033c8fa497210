import { csvOf } from "../../output/csv.ts";
import { isEstimated } from "../../output/figures.ts";
import { attributeKeyOf, MAX_GROUPS, missingGroup } from "../../runs/dimensions.ts";
import { count } from "../document/numbers.ts";
import { ReportError } from "../report-error.ts";
import type { Breakdown } from "./breakdown.ts";
import type { Figures } from "./groups.ts";

/** A word in its own column keeps the cost a number that a spreadsheet can add up. */
function costStatus(group: Figures): string {
  if (group.cost_usd === null) return group.unpriced_calls > 0 ? "unknown" : "none reported";
  if (group.unpriced_calls > 0) return isEstimated(group) ? "at least, estimated from a sample" : "at least";
  return isEstimated(group) ? "estimated from a sample" : "complete";
}

const COLUMNS = [
  "runs",
  "stored_runs",
  "failed_runs",
  "failure_rate",
  "p95_ms",
  "input_tokens",
  "cached_input_tokens",
  "output_tokens",
  "unmetered_calls",
  "cache_hit_rate",
  "unpriced_calls",
  "cost_usd",
] as const;

/** Removes the noise that adding floats leaves in the last digits. */
const rounded = (value: number | null): number | null => value && Number(value.toPrecision(13));

/** Has no row for the total, which a sum over a column would count twice. Throws unless it has every group. */
export function breakdownCsv({ by, from, to, groups, group_count }: Breakdown): string {
  if (groups.length < group_count) {
    throw new ReportError(
      `there are ${count(group_count)} groups, and an export holds at most ${count(MAX_GROUPS)}: add a filter, or shorten the time range`,
    );
  }
  return csvOf(
    [attributeKeyOf(by), ...COLUMNS, "cost_status", "from", "to", "note"],
    groups.map((group) => [
      group.value,
      ...COLUMNS.map((name) => rounded(group[name])),
      costStatus(group),
      from,
      to,
      group.value === "" ? missingGroup(by) : null,
    ]),
  );
}
