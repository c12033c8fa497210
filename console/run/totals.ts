/** A total that leaves some calls out is a lower bound, and is shown with "≥". */

import type { Run, RunDetail } from "../../collector/api/schemas/runs.ts";
import type { Step } from "../../collector/api/schemas/steps.ts";
import { retryLoss } from "../../src/output/retries.ts";
import { isBillable, isUnpriced } from "../../src/runs/billable.ts";
import { count, duration, plural, UNKNOWN, usd } from "../format.ts";

export function tokensOf({ input_tokens: input, output_tokens: output, unmetered_calls }: Run): string {
  if (input === null && output === null) return UNKNOWN;
  const isPartial = unmetered_calls > 0 || input === null || output === null;
  return `${isPartial ? "≥ " : ""}${count((input ?? 0) + (output ?? 0))}`;
}

/** Takes a run or a conversation. A sampled conversation may lack whole turns. */
export const costOf = ({
  cost_usd,
  unpriced_calls,
  sampled,
}: Pick<Run, "cost_usd" | "unpriced_calls"> & { sampled?: boolean }): string =>
  cost_usd === null ? UNKNOWN : `${unpriced_calls > 0 || sampled ? "≥ " : ""}${usd(cost_usd)}`;

/** It is empty if none of the steps is of a kind that costs anything. */
export function costOfSteps(steps: Step[]): string {
  const billable = steps.filter(isBillable);
  const costs = billable.flatMap(({ cost_usd }) => cost_usd ?? []);
  const cost_usd = costs.length > 0 ? costs.reduce((sum, cost) => sum + cost) : null;
  return billable.length > 0 ? costOf({ cost_usd, unpriced_calls: billable.filter(isUnpriced).length }) : "";
}

export const lossOf = (retries: RunDetail["retries"]): string => retryLoss(retries, { duration, cost: costOf, plural });
