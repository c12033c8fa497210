/** The rows that a panel is about: each of these is a `FROM … WHERE …`, which a panel may narrow with `AND`. */
import type { StepKind } from "../../src/runs/step.ts";
import { earliestStart } from "../../src/store/narrow-steps.ts";
import type { Filter } from "../definition.ts";
import { FROM, has, is, TO } from "./placeholders.ts";
import { nested } from "./queries.ts";

const FILTERS: Filter[] = ["environment", "service", "agent", "release", "source", "model"];

export const all = (...conditions: string[]): string => conditions.join("\n  AND ");

/** A failed call has no answering model, so the requested name is the one that covers failures and answers alike. */
const usedModel = (prefix: string): string =>
  `(${has("model", `${prefix}request_models`)} OR ${has("model", `${prefix}models`)})`;
const CALLED_MODEL = `(${is("model", "request_model")} OR ${is("model")})`;
export const REQUESTED = "if(request_model = '', model, request_model)";

/** Conditions on a run. In the rows of its steps and findings, its lists of models have a prefix. */
const filters = (prefix: "" | "run_", without: Filter[] = []): string[] =>
  FILTERS.filter((id) => !without.includes(id)).map((id) => (id === "model" ? usedModel(prefix) : is(id)));

interface Options {
  /** Filters that do not apply. */
  without?: Filter[];
  /** Another start than the range's. */
  from?: string;
}

/** Only the start is in the sort key, so it is bounded on both sides. */
const underWay = (prefix: "" | "run_", from: string, to: string): string =>
  all(
    `${prefix}ended_at >= ${from} AND ${prefix}started_at <= ${to}`,
    `${prefix}started_at >= ${earliestStart(from, to)}`,
  );

export const runsUnderWay = (from = FROM, to = TO): string => underWay("", from, to);

export const runsEnded = (from = FROM, to = TO): string => all(runsUnderWay(from, to), `ended_at <= ${to}`);

/** Only a run's times prune the table, so rows of steps and findings are always narrowed by those too. */
export const ofRunsActive = (from = FROM, to = TO): string => underWay("run_", from, to);

/** A step of unknown duration has no end. */
export const STEP_TIME = "ifNull(ended_at, started_at)";

export const runs = ({ without, from }: Options = {}): string =>
  `FROM runs\nWHERE ${all(runsEnded(from), ...filters("", without))}`;

export const runsActive = (): string => `FROM runs\nWHERE ${all(runsUnderWay(), ...filters(""))}`;

/**
 * ClickHouse applies the terms of an AND one by one, and copies the rows that are left after each. That pays where the
 * first leaves few. Most steps are model calls and most runs are live, so for those one pass is faster.
 */
const inOnePass = (conditions: string[]): string => `toBool(${conditions.join("\n    AND ")})`;

/** The model filter keeps a model's own calls, and for other kinds the steps of runs that used it. */
export function stepsSince(from: string, kind: StepKind, ...conditions: string[]): string {
  const own = [`kind = '${kind}'`, ...conditions, `${STEP_TIME} BETWEEN ${from} AND ${TO}`];
  const narrowed =
    kind === "model"
      ? [...filters("run_", ["source", "model"]), inOnePass([...own, is("source"), CALLED_MODEL])]
      : [...filters("run_"), ...own];
  return `FROM steps\nWHERE ${all(ofRunsActive(from), ...narrowed)}`;
}

/** A panel's own conditions cost less here than after an `AND`. */
export const steps = (kind: StepKind, ...conditions: string[]): string => stepsSince(FROM, kind, ...conditions);

const LATELY = `subtractSeconds(${TO}, intDiv(dateDiff('second', ${FROM}, ${TO}), 50))`;

/** Holds the `count` steps that began last. If the range's last fiftieth has that many, the rest is not read. */
export function newestSteps(count: number, kind: StepKind, ...conditions: string[]): string {
  const lately = `SELECT count() ${stepsSince(LATELY, kind, ...conditions, `started_at >= ${LATELY}`)}`;
  const since = `if(${nested(lately)} >= ${count}, ${LATELY}, ${FROM})`;
  return `${all(steps(kind, ...conditions), `run_started_at >= ${earliestStart(since, TO)}`)}\nORDER BY started_at DESC`;
}

const ofRunsEnded = (view: string): string =>
  `FROM ${view}\nWHERE ${all(ofRunsActive(), `run_ended_at <= ${TO}`, ...filters("run_"))}`;

/** By their run's end, so that a count here is that of the list of runs behind it. */
export const findings = (): string => ofRunsEnded("findings");

/** For checks, which may come long after their run. */
export const stepsOfRuns = (kind: StepKind): string => all(ofRunsEnded("steps"), `kind = '${kind}'`);

/** The start of an equally long range just before this one. */
export const EARLIER = `subtractSeconds(${FROM}, dateDiff('second', ${FROM}, ${TO}))`;
