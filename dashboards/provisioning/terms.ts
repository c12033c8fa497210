/**
 * The filters `with`, `with_step` and `with_finding` of Grafana's list of runs. Each is a text box of terms that are
 * separated by commas, and whose values are keys (see `keyOf`). `src/reports/term-conditions.ts` is the collector's.
 */
import type { NumberField, TermFilter, TextField } from "../../src/runs/term-filters.ts";
import {
  BILLABLE,
  BY_PERSON,
  CALLS,
  CHAIN,
  CHECK_DIFFERENCES_IF_FAILED,
  DECIDED,
  FRESH_INPUT,
  HEADROOM,
  REQUESTED_MODEL,
  REQUESTED_MODELS,
  RESULT,
} from "../../src/sql/expressions.ts";
import { HEADROOM_COLUMNS } from "../sql/aggregates.ts";
import { FROM, TO } from "../sql/placeholders.ts";
import {
  all,
  CALLED_MODEL,
  MODEL_COLUMNS,
  ofRunsActive,
  RUNS_WITH_CHOSEN_USAGE,
  runsActiveIn,
  STEP_TIME,
  STEP_TIME_COLUMNS,
  stepRows,
} from "../sql/scope.ts";
import { chosen, ifChosen, nameOf, noneChosen } from "./macros.ts";

interface Fields<Filter extends TermFilter> {
  /** `FROM … WHERE …` */
  rows: string;
  /** Each is an array, because a field may have several values. */
  text: Record<TextField<Filter>, string>;
  number: Record<NumberField<Filter>, string>;
}

const one = (value: string): string => `[ifNull(toString(${value}), '')]`;

const columns = <Name extends string>(names: Name[], sqlOf = (name: string) => name) =>
  Object.fromEntries(names.map((name) => [name, sqlOf(name)])) as Record<Name, string>;

const STEP_TEXTS = columns(["kind", "name", "outcome", "error_class", "provider", "gateway", "model"], one);
const STEP_ROWS = stepRows([
  ...(["kind", "name", "outcome", "error_class", "provider", "gateway", "detail"] as const),
  ...(["duration_ms", "time_to_first_token_ms", "input_tokens", "output_tokens", "cost_usd"] as const),
  ...MODEL_COLUMNS,
  ...HEADROOM_COLUMNS,
  ...STEP_TIME_COLUMNS,
]);

const FIELDS: { [Filter in TermFilter]: Fields<Filter> } = {
  with: {
    rows: `FROM ${RUNS_WITH_CHOSEN_USAGE}\nWHERE ${runsActiveIn()}`,
    text: {
      result: one(RESULT),
      decided: one(`toBool(${DECIDED})`),
      request_models: one(REQUESTED_MODELS),
      check_difference: CHECK_DIFFERENCES_IF_FAILED,
      overridden: one("overridden"),
    },
    number: {
      ...columns(["cost_usd", "input_tokens", "cached_input_tokens", "output_tokens", "rating"]),
      ...columns(["duration_ms", "retry_ms", "waiting_ms", "review_ms", "fix_ms", "switch_ms"]),
      fresh_input_tokens: FRESH_INPUT,
      calls: CALLS,
    },
  },
  with_step: {
    rows: `FROM ${STEP_ROWS}\nWHERE ${all(
      ofRunsActive(),
      `(NOT (${noneChosen("ended")}) OR ${STEP_TIME} BETWEEN ${FROM} AND ${TO})`,
      `(kind != 'model' OR ${CALLED_MODEL})`,
    )}`,
    text: {
      ...STEP_TEXTS,
      request_model: one(REQUESTED_MODEL),
      billable: one(`toBool(${BILLABLE})`),
      chain: one(CHAIN),
      by_person: one(`toBool(${BY_PERSON})`),
    },
    number: { ...columns(["duration_ms", "time_to_first_token_ms", "cost_usd"]), headroom: HEADROOM },
  },
  with_finding: {
    rows: `FROM findings\nWHERE ${ofRunsActive()}`,
    text: columns(["label", "cluster", "blame", "step_kind", "step_name", "is_first_cause"], one),
    number: {},
  },
};

/** What a term says before its value, such as `duration_ms>=`. */
const PREFIX = "extract(term, '^[a-z_]+[!<>=]+')";

/** A term that cannot be read matches no run, because ignoring it would list runs that nobody asked for. */
function satisfiesTerms(filter: TermFilter): string {
  const { rows, text, number }: { rows: string } & Record<"text" | "number", Record<string, string>> = FIELDS[filter];
  const terms = `${filter}_terms`;
  const prefixes: string[] = [];
  const valuesOf = (prefix: string) => {
    prefixes.push(prefix);
    return `${terms}['${prefix}']`;
  };
  const onTexts = Object.entries(text).map(([field, sql]) => {
    const [wanted, unwanted] = [valuesOf(`${field}=`), valuesOf(`${field}!=`)];
    return `(empty(${wanted}) OR hasAny(${sql}, ${wanted})) AND (empty(${unwanted}) OR NOT hasAny(${sql}, ${unwanted}))`;
  });
  const onNumbers = Object.entries(number).flatMap(([field, sql]) =>
    ["<", "<=", ">", ">="].map((operator) => {
      const limits = valuesOf(field + operator);
      const strictest = `arrayReduce('${operator.startsWith("<") ? "min" : "max"}', arrayMap(text -> toFloat64OrNull(text), ${limits}))`;
      return `(empty(${limits}) OR ifNull(${sql} ${operator} ${strictest}, false))`;
    }),
  );
  const grouped = `SELECT CAST(groupArray((prefix, names)), 'Map(String, Array(String))') FROM (
    SELECT ${PREFIX} AS prefix, groupArray(${nameOf("substring(term, length(prefix) + 1)")}) AS names
    FROM (SELECT arrayJoin(splitByChar(',', ${chosen(filter)})) AS term) GROUP BY prefix)`;
  const isReadable = `hasAll(['${prefixes.join("', '")}'], mapKeys(${terms}))`;
  const matching = `WITH (${grouped}) AS ${terms}\nSELECT trace_id, run_id ${all(rows, isReadable, ...onTexts, ...onNumbers)}`;
  return ifChosen(filter, `(trace_id, run_id) IN (${matching})`);
}

export const SATISFIES_TERMS = (Object.keys(FIELDS) as TermFilter[]).map(satisfiesTerms);
