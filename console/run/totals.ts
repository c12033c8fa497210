/** A total that leaves some calls out is a lower bound, and is shown with "≥". */
import type { Run } from "../../collector/api/schemas/runs.ts";
import { count, UNKNOWN, usd } from "../format.ts";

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
