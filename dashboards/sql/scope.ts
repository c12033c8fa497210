/**
 * The rows that a panel reads: those in the viewer's time range that pass the viewer's filters. `runs`, `steps`,
 * `findings` and their variants return `FROM … WHERE …`, to which a panel may add conditions with `AND`. They read the
 * rollups, and have the columns of `src/sql/rollups.ts`. Those named `raw…` read the views, and so every single run.
 */

import { chosenModelNames, chosenUsage, isChosenCall, type ModelNames } from "../../src/sql/chosen-usage.ts";
import { all } from "../../src/sql/expressions.ts";
import { FINDINGS, type Rollup, RUNS, runPrefix, STEPS, TASKS, USAGE, USAGE_BY_CALL } from "../../src/sql/rollups.ts";
import type { StepColumn } from "../../src/store/views.ts";
import type { Filter } from "../definition.ts";
import { alsoIfChosen, either, FROM, has, is, matches, noneOf, TO } from "./placeholders.ts";
import { subquery } from "./queries.ts";
import { activeBetween, type RolledUpOptions, rolledUp } from "./rolled-up.ts";

const FILTERS: Filter[] = ["environment", "service", "agent", "release", "source", "model", "where"];

/** A failed call names only the requested model, so the model filter matches the requested or the responding one. */
const usedModel = (prefix: string): string =>
  `(${has("model", `${prefix}request_models`)} OR ${has("model", `${prefix}models`)})`;
const isChosen = (column: string): string => is("model", column);
export const CALLED_MODEL = isChosenCall(isChosen);

/** The step columns that `REQUESTED_MODEL` and the model filter read. */
export const MODEL_COLUMNS = ["request_model", "model"] satisfies StepColumn[];

/** The viewer's filters as conditions on a run. The views of steps and findings prefix a run's models and attributes with `run_`. */
const filters = (prefix: "" | "run_", without: Filter[] = []): string[] =>
  FILTERS.filter((id) => !without.includes(id)).map((id) => {
    if (id === "where") return matches(id, `${prefix}attributes`);
    return id === "model" ? usedModel(prefix) : is(id);
  });

interface Options extends RolledUpOptions {
  /** Filters to ignore. */
  without?: Filter[];
}

function filtered(rollup: Rollup, { without = [], filters: own = [], ...options }: Options = {}): string {
  const prefix = runPrefix(rollup);
  const inSummary: Filter[] = ["source", "where", ...without];
  return rolledUp(rollup, {
    ...options,
    isUnfiltered: FILTERS.filter((id) => !inSummary.includes(id))
      .map(noneOf)
      .join(" AND "),
    filters: [...filters(prefix, [...without, "where"]), ...own],
    rawFilters: [matches("where", `${prefix}attributes`)],
  });
}

const rowsOf = (source: string, ...conditions: string[]): string =>
  `FROM ${source}\nWHERE ${all("true", ...conditions)}`;

/** The rows in the time range with only these columns, whatever the filters are. */
export const unfiltered = (rollup: Rollup, ...columns: string[]): string => rowsOf(rolledUp(rollup, { columns }));

/** The rows that pass the filters, with the limits of the option `storedOnly`. */
export const storedOnly = (rollup: Rollup, columns?: string[]): string =>
  rowsOf(filtered(rollup, { columns, storedOnly: true }));

export const runs = (options?: Options): string => rowsOf(filtered(RUNS, options));

export const runsWithTask = (options?: Options): string => rowsOf(filtered(TASKS, options));

/** The columns of a run, with the usage of only the chosen calls. */
const usageOf = (dividedBy?: ModelNames): string =>
  `* EXCEPT ('^call_') REPLACE (\n  ${chosenUsage(isChosen, dividedBy).join(",\n  ")})`;

/** As `runs`, for figures of tokens and cost, and without labels. With a model filter, those cover only the calls to the chosen models. */
export const usage = (options?: Options): string =>
  rowsOf(
    either(
      "model",
      subquery(`SELECT ${usageOf()}\nFROM ${filtered(USAGE_BY_CALL, options)}`),
      filtered(USAGE, options),
    ),
  );

/** The findings of the runs that ended in the range, so that a count matches the list of runs that it links to. */
export const findings = (): string => rowsOf(filtered(FINDINGS));

const forModelFilter = (columns: string[]): string =>
  MODEL_COLUMNS.filter((name) => !columns.includes(name))
    .map((name) => alsoIfChosen("model", name))
    .join("");

/**
 * The steps of one kind. `columns` lists the columns that the query uses, so that ClickHouse reads no other arrays of
 * the raw runs. For model calls, the model filter keeps that model's calls. For other kinds, it keeps the runs that used
 * the model.
 */
export function steps(kind: keyof typeof STEPS, columns: string[], ...conditions: string[]): string {
  if (kind !== "model") return rowsOf(filtered(STEPS[kind], { columns }), ...conditions);
  const options: Options = {
    columns,
    without: ["model"],
    filters: [CALLED_MODEL],
    alsoJoined: forModelFilter(columns),
  };
  return rowsOf(filtered(STEPS.model, options), ...conditions);
}

/** The start of an equally long range that ends where the viewer's range starts. */
export const PREVIOUS_RANGE_START = `subtractSeconds(${FROM}, dateDiff('second', ${FROM}, ${TO}))`;

export const runsActiveIn = (from = FROM, to = TO): string => activeBetween("", from, to);

export const runsEnded = (from = FROM, to = TO): string => all(runsActiveIn(from, to), `ended_at <= ${to}`);

/** Every query on steps or findings needs this condition, because only a run's times can use the table's indexes. */
export const ofRunsActive = (from = FROM, to = TO): string => activeBetween("run_", from, to);

/** When a raw step ended, or when it started if its duration is unknown. */
export const STEP_TIME = "ifNull(ended_at, started_at)";
export const STEP_TIME_COLUMNS: StepColumn[] = ["started_at", "ended_at"];

export const RUNS_WITH_CHOSEN_USAGE = either("model", subquery(`SELECT ${usageOf()}\nFROM runs_with_calls`), "runs");

/** As `usage`, with every column of the view `runs`. */
export const rawUsage = (): string => `FROM ${RUNS_WITH_CHOSEN_USAGE}\nWHERE ${all(runsEnded(), ...filters(""))}`;

/** As `rawUsage`, with a row for each chosen model that answered in a run. It has only that model's tokens and cost. */
export function rawUsageByChosenModel(): string {
  const rows = `SELECT ${usageOf("call_models")}, model
FROM runs_with_calls ARRAY JOIN ${chosenModelNames(isChosen, "call_models")} AS model`;
  return `FROM ${subquery(rows)}\nWHERE ${all(runsEnded(), ...filters(""))}`;
}

/** A row for each model of a run. The model filter still keeps whole runs. */
export const rawRunsByModel = (): string => `FROM runs_by_model\nWHERE ${all(runsEnded(), ...filters(""))}`;

export const runsActive = (): string => `FROM runs\nWHERE ${all(runsActiveIn(), ...filters(""))}`;

export const rawFindings = (): string =>
  `FROM findings\nWHERE ${all(ofRunsActive(), `run_ended_at <= ${TO}`, ...filters("run_"))}`;

/**
 * One row for each step, as in the view `steps`, but ClickHouse reads only `columns`. A step column that is not listed
 * remains an array. The run's columns need not be listed.
 */
export const stepRows = (columns: StepColumn[]): string =>
  `steps_by_run ARRAY JOIN ${[...new Set(columns)].join(", ")}`;

/** As `steps`, with the columns of the view `steps`. */
export function rawSteps(kind: keyof typeof STEPS, columns: StepColumn[], from = FROM): string {
  const isCall = kind === "model";
  const rows = stepRows(["kind", ...STEP_TIME_COLUMNS, ...columns]) + (isCall ? forModelFilter(columns) : "");
  const chosen = isCall ? [...filters("run_", ["model"]), CALLED_MODEL] : filters("run_");
  const onStep = [`kind = '${kind}'`, `${STEPS[kind].time} BETWEEN ${from} AND ${TO}`];
  return `FROM ${rows}\nWHERE ${all(ofRunsActive(from), ...chosen, ...onStep)}`;
}
