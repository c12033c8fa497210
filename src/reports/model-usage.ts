/** The model filter of the reports, whose names are in the parameter `model`. */
import { chosenModelNames, chosenUsage, isChosenCall, type ModelNames, sumOfChosenCalls } from "../sql/chosen-usage.ts";

const isChosen = (column: string): string => `${column} IN {model:Array(String)}`;

/** For a row of steps: it is a call to a chosen model, or no model call at all. */
export const STEP_PASSES_MODEL_FILTER = `(kind != 'model' OR ${isChosenCall(isChosen)})`;

/**
 * A subquery with the columns of `runs`, for the runs that meet `condition`. It needs the parameter `model`. With
 * `dividedBy`, it has the column `model` too, and a row for each name that a chosen call of the run has.
 */
export function usageOfChosenModels(condition: string, dividedBy?: ModelNames): string {
  const replaced = [
    ...chosenUsage(isChosen, dividedBy),
    `least(run.unmetered_calls, ${sumOfChosenCalls("unmetered", isChosen, dividedBy)}) AS unmetered_calls`,
  ];
  const join = dividedBy ? ` ARRAY JOIN ${chosenModelNames(isChosen, dividedBy)} AS model` : "";
  return `(SELECT run.* REPLACE (${replaced.join(", ")})${dividedBy ? ", model" : ""}
    FROM (SELECT * FROM runs_with_calls WHERE ${condition}) AS run${join})`;
}
