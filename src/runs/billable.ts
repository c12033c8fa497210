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

/** Whether a total that includes the step is only a lower bound, because its cost is unknown or leaves a part out. */
export const isUnpriced = (step: Spending & { cost_is_partial: boolean }): boolean =>
  isBillable(step) && (step.cost_usd === null || step.cost_is_partial);
