/** The SQL of the filters `with`, `with_step` and `with_finding`. `dashboards/provisioning/terms.ts` is Grafana's. */

import { isTextOperator, parseTerm, type TermFilter } from "../runs/term-filters.ts";
import { fieldSql, hasSeveralValues } from "../sql/term-fields.ts";
import type { StepColumn } from "../store/views.ts";
import type { Statement, Values } from "./statement.ts";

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
  const parsed = terms.map(parseTerm);
  const values: Values = {};
  const conditions = parsed.map(({ field, operator, value }, index) => {
    const [name, sql] = [`${filter}_${index}`, fieldSql(filter, field)];
    if (!isTextOperator(operator)) {
      values[name] = Number(value);
      return `ifNull(${sql} ${operator} {${name}:Float64}, false)`;
    }
    values[name] = parsed
      .filter((each) => each.field === field && each.operator === operator)
      .map(({ value }) => value);
    const isAmong = hasSeveralValues(field)
      ? `hasAny(${sql}, {${name}:Array(String)})`
      : `ifNull(toString(${sql}), '') IN {${name}:Array(String)}`;
    return operator === "=" ? isAmong : `NOT (${isAmong})`;
  });
  return { text: conditions.join(" AND ") || "true", values };
}
