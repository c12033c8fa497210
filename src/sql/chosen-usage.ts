/** With a model filter, a run's tokens and cost are those of its calls to the chosen models. This reads `runs_with_calls`. */

/** Gives the condition that a column holds the name of a chosen model. */
export type IsChosen = (column: string) => string;

/** The view's array that names each call's model. */
export type ModelNames = "call_models" | "call_request_models";

/** A failed call names only the requested model, so a call is chosen by either name. */
export const isChosenCall = (isChosen: IsChosen, asked = "request_model", answered = "model"): string =>
  `(${isChosen(asked)} OR ${isChosen(answered)})`;

const chosenCalls = (isChosen: IsChosen): string =>
  `arrayMap((asked, answered) -> ${isChosenCall(isChosen, "asked", "answered")}, call_request_models, call_models)`;

/** An array with each name that a chosen call of the run has. */
export const chosenModelNames = (isChosen: IsChosen, names: ModelNames): string =>
  `arrayDistinct(arrayFilter((name, is_chosen) -> is_chosen, ${names}, ${chosenCalls(isChosen)}))`;

/** Sums the view's `call_<amount>` over the chosen calls. With `dividedBy`, only over those named by the column `model`. */
export function sumOfChosenCalls(amount: string, isChosen: IsChosen, dividedBy?: ModelNames): string {
  const chosen = chosenCalls(isChosen);
  const counted = dividedBy
    ? `arrayMap((is_chosen, name) -> is_chosen AND name = model, ${chosen}, ${dividedBy})`
    : chosen;
  return `arrayReduce('sum', arrayFilter((amount, is_counted) -> is_counted, call_${amount}, ${counted}))`;
}

/** The items of a `REPLACE` that give a run the tokens and cost of its chosen calls. */
export const chosenUsage = (isChosen: IsChosen, dividedBy?: ModelNames): string[] => [
  ...["input_tokens", "cached_input_tokens", "output_tokens", "cost_usd"].map(
    (column) => `${sumOfChosenCalls(column, isChosen, dividedBy)} AS ${column}`,
  ),
  `${sumOfChosenCalls("unpriced", isChosen, dividedBy)} AS unpriced_calls`,
];
