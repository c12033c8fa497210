/**
 * The filters `with`, `with_step` and `with_finding` of Grafana's list of runs. Each is a text box of terms that are
 * separated by commas, and whose values are keys (see `keyOf`). `src/reports/term-conditions.ts` is the collector's.
 */
import type { TermFilter } from "../../src/runs/term-filters.ts";
import { all } from "../../src/sql/expressions.ts";
import { fieldSql, fieldsOf, hasSeveralValues, TERM_FILTERS } from "../../src/sql/term-fields.ts";
import { HEADROOM_COLUMNS } from "../sql/aggregates.ts";
import { FROM, TO } from "../sql/placeholders.ts";
import {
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

const STEP_ROWS = stepRows([
  ...(["kind", "name", "outcome", "error_class", "provider", "gateway", "detail"] as const),
  ...(["duration_ms", "time_to_first_token_ms", "input_tokens", "output_tokens", "cost_usd"] as const),
  ...MODEL_COLUMNS,
  ...HEADROOM_COLUMNS,
  ...STEP_TIME_COLUMNS,
]);

/** `FROM … WHERE …` for the rows that a filter's terms are tested on. */
const ROWS: Record<TermFilter, string> = {
  with: `FROM ${RUNS_WITH_CHOSEN_USAGE}\nWHERE ${runsActiveIn()}`,
  with_step: `FROM ${STEP_ROWS}\nWHERE ${all(
    ofRunsActive(),
    `(NOT (${noneChosen("ended")}) OR ${STEP_TIME} BETWEEN ${FROM} AND ${TO})`,
    `(kind != 'model' OR ${CALLED_MODEL})`,
  )}`,
  with_finding: `FROM findings\nWHERE ${ofRunsActive()}`,
};

/** A text field's values, as an array. */
function textsOf(filter: TermFilter, field: string): string {
  const sql = fieldSql(filter, field);
  return hasSeveralValues(field) ? sql : `[ifNull(toString(${sql}), '')]`;
}

/** What a term says before its value, such as `duration_ms>=`. */
const PREFIX = "extract(term, '^[a-z_]+[!<>=]+')";

/** A term that cannot be read matches no run, because ignoring it would list runs that nobody asked for. */
function satisfiesTerms(filter: TermFilter): string {
  const terms = `${filter}_terms`;
  const prefixes: string[] = [];
  const valuesOf = (prefix: string) => {
    prefixes.push(prefix);
    return `${terms}['${prefix}']`;
  };
  const onTexts = fieldsOf(filter, "text").map((field) => {
    const sql = textsOf(filter, field);
    const [wanted, unwanted] = [valuesOf(`${field}=`), valuesOf(`${field}!=`)];
    return `(empty(${wanted}) OR hasAny(${sql}, ${wanted})) AND (empty(${unwanted}) OR NOT hasAny(${sql}, ${unwanted}))`;
  });
  const onNumbers = fieldsOf(filter, "number").flatMap((field) =>
    ["<", "<=", ">", ">="].map((operator) => {
      const limits = valuesOf(field + operator);
      const strictest = `arrayReduce('${operator.startsWith("<") ? "min" : "max"}', arrayMap(text -> toFloat64OrNull(text), ${limits}))`;
      return `(empty(${limits}) OR ifNull(${fieldSql(filter, field)} ${operator} ${strictest}, false))`;
    }),
  );
  const grouped = `SELECT CAST(groupArray((prefix, names)), 'Map(String, Array(String))') FROM (
    SELECT ${PREFIX} AS prefix, groupArray(${nameOf("substring(term, length(prefix) + 1)")}) AS names
    FROM (SELECT arrayJoin(splitByChar(',', ${chosen(filter)})) AS term) GROUP BY prefix)`;
  const isReadable = `hasAll(['${prefixes.join("', '")}'], mapKeys(${terms}))`;
  const matching = `WITH (${grouped}) AS ${terms}\nSELECT trace_id, run_id ${all(ROWS[filter], isReadable, ...onTexts, ...onNumbers)}`;
  return ifChosen(filter, `(trace_id, run_id) IN (${matching})`);
}

export const SATISFIES_TERMS = TERM_FILTERS.map(satisfiesTerms);
