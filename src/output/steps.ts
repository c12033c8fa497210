/** Describes a run's steps in the same way on a page and in a terminal. */

interface Spoken {
  kind: string;
  span_id: string;
  content: { reply?: { name?: string } | null } | null;
}

/** The name that a transcript gives to the speaker of a reply. It tells more than the model, which all speakers share. */
export const speakerOf = ({ kind, span_id, content }: Spoken): string | undefined =>
  kind === "model" && span_id === "" ? content?.reply?.name : undefined;

interface Spending {
  kind: string;
  outcome: string;
  input_tokens: number | null;
  output_tokens: number | null;
  cost_usd: number | null;
}

/** Whether the step adds to the run's cost, by a known amount or not. A failed call without tokens is taken to be free. */
export const isBillable = ({ kind, outcome, input_tokens, output_tokens, cost_usd }: Spending): boolean =>
  (kind === "model" && outcome !== "error") || Boolean(input_tokens || output_tokens || cost_usd);
