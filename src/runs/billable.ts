interface Spending {
  kind: string;
  outcome: string;
  input_tokens: number | null;
  output_tokens: number | null;
  cost_usd: number | null;
}

/**
 * Whether the step adds to the run's cost, by a known amount or not. A failed call with neither tokens nor a cost is
 * taken to be free. `src/sql/expressions.ts` has the same rule in SQL.
 */
export const isBillable = ({ kind, outcome, input_tokens, output_tokens, cost_usd }: Spending): boolean =>
  (kind === "model" && outcome !== "error") || Boolean(input_tokens || output_tokens || cost_usd);
