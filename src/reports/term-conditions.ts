/** The SQL of the filters `with`, `with_step` and `with_finding`. `dashboards/provisioning/terms.ts` is Grafana's. */

import { isTextOperator, type NumberField, parseTerm, type TermFilter, type TextField } from "../runs/term-filters.ts";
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
} from "../sql/expressions.ts";
import type { StepColumn } from "../store/views.ts";
import type { Statement, Values } from "./statement.ts";

type Field<Filter extends TermFilter> = TextField<Filter> | NumberField<Filter>;

/** The fields that are not a column of the same name. */
const COMPUTED: { [Filter in TermFilter]: Partial<Record<Field<Filter>, string>> } = {
  with: {
    result: RESULT,
    decided: `toBool(${DECIDED})`,
    request_models: REQUESTED_MODELS,
    check_difference: CHECK_DIFFERENCES_IF_FAILED,
    fresh_input_tokens: FRESH_INPUT,
    calls: CALLS,
  },
  with_step: {
    request_model: REQUESTED_MODEL,
    billable: `toBool(${BILLABLE})`,
    chain: CHAIN,
    by_person: `toBool(${BY_PERSON})`,
    headroom: HEADROOM,
  },
  with_finding: {},
};

const COLUMNS_OF_COMPUTED: Partial<Record<string, StepColumn[]>> = {
  request_model: ["request_model", "model"],
  billable: ["error_class", "input_tokens", "output_tokens", "cost_usd"],
  chain: ["detail"],
  by_person: ["detail"],
  headroom: ["requests_headroom", "tokens_headroom"],
};

/** The columns of `steps_by_run` that the terms read. */
export const stepColumnsOf = (terms: string[]): string[] =>
  terms.map(parseTerm).flatMap(({ field }) => COLUMNS_OF_COMPUTED[field] ?? [field]);

export const isAboutUsage = (term: string): boolean => /^cost_usd$|_tokens$/.test(parseTerm(term).field);

/** The terms must have passed `termMistake`, because their fields and operators become part of the SQL. */
export function termsCondition(filter: TermFilter, terms: string[]): Statement {
  const computed: Partial<Record<string, string>> = COMPUTED[filter];
  const parsed = terms.map(parseTerm);
  const values: Values = {};
  const conditions = parsed.map(({ field, operator, value }, index) => {
    const [name, sql] = [`${filter}_${index}`, computed[field] ?? field];
    if (!isTextOperator(operator)) {
      values[name] = Number(value);
      return `ifNull(${sql} ${operator} {${name}:Float64}, false)`;
    }
    values[name] = parsed
      .filter((each) => each.field === field && each.operator === operator)
      .map(({ value }) => value);
    const isAmong =
      field === "check_difference"
        ? `hasAny(${sql}, {${name}:Array(String)})`
        : `ifNull(toString(${sql}), '') IN {${name}:Array(String)}`;
    return operator === "=" ? isAmong : `NOT (${isAmong})`;
  });
  return { text: conditions.join(" AND ") || "true", values };
}
