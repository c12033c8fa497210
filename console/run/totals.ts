/** A total that leaves calls out is only a lower bound, and says so. */
import type { RunSummary } from "../../src/reports/run-list.ts";
import { count, UNKNOWN, usd } from "../format.ts";

export function tokensOf({ input_tokens: input, output_tokens: output, unmetered_calls }: RunSummary): string {
  if (input === null && output === null) return UNKNOWN;
  const isPartial = unmetered_calls > 0 || input === null || output === null;
  return `${isPartial ? "≥ " : ""}${count((input ?? 0) + (output ?? 0))}`;
}

export const costOf = ({ cost_usd, unpriced_calls }: RunSummary): string =>
  cost_usd === null ? UNKNOWN : `${unpriced_calls > 0 ? "≥ " : ""}${usd(cost_usd)}`;
