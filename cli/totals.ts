/** A total that leaves some calls out is a lower bound, and is printed with "at least". */
import { dollars } from "../src/reports/document/numbers.ts";

interface Spent {
  cost_usd: number | null;
  unpriced_calls: number;
  /** A sampled conversation may lack whole turns. */
  sampled?: boolean;
}

export const atLeast = (isPartial: boolean, total: number | null): string =>
  isPartial && total !== null ? "at least " : "";

export const costOf = ({ cost_usd, unpriced_calls, sampled = false }: Spent): string =>
  atLeast(unpriced_calls > 0 || sampled, cost_usd) + dollars(cost_usd);
