/**
 * The rows that a panel reads: those in the viewer's time range that pass the viewer's filters. `runs`, `steps`,
 * `findings` and their variants return `FROM … WHERE …`, to which a panel may add conditions with `AND`.
 */

import type { StepKind } from "../../src/runs/step.ts";
import { chosenModelNames, chosenUsage, isChosenCall, type ModelNames } from "../../src/sql/chosen-usage.ts";
import type { StepColumn } from "../../src/store/views.ts";
import type { Filter } from "../definition.ts";
import { alsoIfChosen, either, FROM, has, is, matches, TO } from "./placeholders.ts";
import { subquery } from "./queries.ts";

const FILTERS: Filter[] = ["environment", "service", "agent", "release", "source", "model", "where"];

export const all = (...conditions: string[]): string => conditions.join("\n  AND ");

/** A failed call names only the requested model, so the model filter matches the requested or the responding one. */
const usedModel = (prefix: string): string =>
  `(${has("model", `${prefix}request_models`)} OR ${has("model", `${prefix}models`)})`;
const isChosen = (column: string): string => is("model", column);
export const CALLED_MODEL = isChosenCall(isChosen);

/** The step columns that `REQUESTED_MODEL` and the model filter read. */
export const MODEL_COLUMNS: StepColumn[] = ["request_model", "model"];

/** The viewer's filters as conditions on a run. The views of steps and findings prefix a run's models and attributes with `run_`. */
const filters = (prefix: "" | "run_", without: Filter[] = []): string[] =>
  FILTERS.filter((id) => !without.includes(id)).map((id) => {
    if (id === "where") return matches(id, `${prefix}attributes`);
    return id === "model" ? usedModel(prefix) : is(id);
  });

interface Options {
  /** Filters to ignore. */
  without?: Filter[];
  /** Replaces the start of the time range. */
  from?: string;
}

/** A time at or before the start of every run that was active in a range. */
const earliestStart = (from: string, to: string): string =>
  `(SELECT toStartOfHour(min(times.started_at)) FROM run_times AS times
    WHERE times.ended_at >= ${from} AND times.started_at <= ${to})`;

/** Only a run's start is in the sort key, so the start needs a lower bound to keep older runs from being read. */
const activeBetween = (prefix: "" | "run_", from: string, to: string): string =>
  all(
    `${prefix}ended_at >= ${from} AND ${prefix}started_at <= ${to}`,
    `${prefix}started_at >= ${earliestStart(from, to)}`,
  );

export const runsActiveIn = (from = FROM, to = TO): string => activeBetween("", from, to);

export const runsEnded = (from = FROM, to = TO): string => all(runsActiveIn(from, to), `ended_at <= ${to}`);

/** Every query on steps or findings needs this condition, because only a run's times can use the table's indexes. */
export const ofRunsActive = (from = FROM, to = TO): string => activeBetween("run_", from, to);

/** When a step ended, or when it started if its duration is unknown. */
export const STEP_TIME = "ifNull(ended_at, started_at)";
export const STEP_TIME_COLUMNS: StepColumn[] = ["started_at", "ended_at"];

export const runs = ({ without, from }: Options = {}): string =>
  `FROM runs\nWHERE ${all(runsEnded(from), ...filters("", without))}`;

/** The columns of `runs`, with the usage of only the chosen calls. */
const usageOf = (dividedBy?: ModelNames): string =>
  `* EXCEPT ('^call_') REPLACE (\n  ${chosenUsage(isChosen, dividedBy).join(",\n  ")})`;

export const RUNS_WITH_CHOSEN_USAGE = either("model", subquery(`SELECT ${usageOf()}\nFROM runs_with_calls`), "runs");

/** As `runs`, for figures of tokens and cost. With a model filter, those cover only the calls to the chosen models. */
export const usage = (): string => `FROM ${RUNS_WITH_CHOSEN_USAGE}\nWHERE ${all(runsEnded(), ...filters(""))}`;

/** As `usage`, with a row for each chosen model that answered in a run. It has only that model's tokens and cost. */
export function usageByChosenModel(): string {
  const rows = `SELECT ${usageOf("call_models")}, model
FROM runs_with_calls ARRAY JOIN ${chosenModelNames(isChosen, "call_models")} AS model`;
  return `FROM ${subquery(rows)}\nWHERE ${all(runsEnded(), ...filters(""))}`;
}

/** As `runs`, with a row for each model of a run. The model filter still keeps whole runs. */
export const runsByModel = (): string => `FROM runs_by_model\nWHERE ${all(runsEnded(), ...filters(""))}`;

export const runsActive = (): string => `FROM runs\nWHERE ${all(runsActiveIn(), ...filters(""))}`;

/**
 * One row for each step, as in the view `steps`, but ClickHouse reads only `columns`. A step column that is not listed
 * remains an array. The run's columns need not be listed.
 */
export const stepRows = (columns: StepColumn[]): string =>
  `steps_by_run ARRAY JOIN ${[...new Set(columns)].join(", ")}`;

/**
 * ClickHouse applies the terms of an AND one by one, and copies the remaining rows after each. That is faster only if
 * the first term removes most rows. Most steps are model calls and most runs are live, so those take a single pass.
 */
const inOnePass = (conditions: string[]): string => `toBool(${conditions.join("\n    AND ")})`;

/** For model calls, the model filter keeps that model's calls. For other kinds, it keeps the runs that used the model. */
export function stepsSince(from: string, kind: StepKind, columns: StepColumn[], ...conditions: string[]): string {
  const rows = stepRows(["kind", ...STEP_TIME_COLUMNS, ...columns]);
  const onStep = [`kind = '${kind}'`, ...conditions, `${STEP_TIME} BETWEEN ${from} AND ${TO}`];
  if (kind !== "model") return `FROM ${rows}\nWHERE ${all(ofRunsActive(from), ...filters("run_"), ...onStep)}`;

  const forFilter = MODEL_COLUMNS.filter((name) => !columns.includes(name)).map((name) => alsoIfChosen("model", name));
  const onCall = inOnePass([...onStep, is("source"), CALLED_MODEL]);
  return `FROM ${rows}${forFilter.join("")}\nWHERE ${all(ofRunsActive(from), ...filters("run_", ["source", "model"]), onCall)}`;
}

/**
 * The steps of one kind. `columns` lists the step columns that the query uses besides `kind`, `started_at` and
 * `ended_at`. Conditions are faster when they are passed here than when they are added with `AND`.
 */
export const steps = (kind: StepKind, columns: StepColumn[], ...conditions: string[]): string =>
  stepsSince(FROM, kind, columns, ...conditions);

/** The start of the last 2% of the time range. */
const RECENT = `subtractSeconds(${TO}, intDiv(dateDiff('second', ${FROM}, ${TO}), 50))`;

/** A condition on a step, with the step columns that it reads. */
interface StepCondition {
  sql: string;
  columns: StepColumn[];
}

/**
 * Steps, newest first. Use it with `limit(count)`, because older steps may be missing: if the last 2% of the time range
 * has more than `count` steps, the rest is not read.
 */
export function newestSteps(count: number, kind: StepKind, columns: StepColumn[], only?: StepCondition): string {
  const [conditions, tested] = only ? [[only.sql], only.columns] : [[], []];
  const recentSteps = `SELECT count() ${stepsSince(RECENT, kind, tested, ...conditions, `started_at >= ${RECENT}`)}`;
  const since = `if(${subquery(recentSteps)} > ${count}, ${RECENT}, ${FROM})`;
  const rows = steps(kind, [...columns, ...tested], ...conditions);
  return `${all(rows, `run_started_at >= ${earliestStart(since, TO)}`)}\nORDER BY started_at DESC`;
}

const ofRunsEnded = (rows: string): string =>
  `FROM ${rows}\nWHERE ${all(ofRunsActive(), `run_ended_at <= ${TO}`, ...filters("run_"))}`;

/** The findings of the runs that ended in the range, so that a count matches the list of runs that it links to. */
export const findings = (): string => ofRunsEnded("findings");

/** The steps of the runs that ended in the range. This suits checks, which may be made long after their run. */
export const stepsOfRuns = (kind: StepKind, columns: StepColumn[]): string =>
  all(ofRunsEnded(stepRows(["kind", ...columns])), `kind = '${kind}'`);

/** The start of an equally long range that ends where the viewer's range starts. */
export const PREVIOUS_RANGE_START = `subtractSeconds(${FROM}, dateDiff('second', ${FROM}, ${TO}))`;
