/**
 * The filters `with`, `with_step` and `with_finding`. Each takes terms that compare a field with a value, and one step
 * or finding must satisfy all the terms of its filter. Of several `=` on one field, any may hold.
 *
 *     parseTerm("duration_ms>=500") // { field: "duration_ms", operator: ">=", value: "500" }
 */
import { termListSchema } from "../input/term-list.ts";

/** A `text` field takes `=` and `!=`. A `number` takes the other operators, and an unknown number satisfies none. */
export const TERM_FIELDS = {
  with: {
    text: ["result", "decided", "request_models", "check_difference", "overridden"],
    // biome-ignore format: usage, then time, then the rest
    number: [
      "cost_usd", "input_tokens", "fresh_input_tokens", "cached_input_tokens", "output_tokens",
      "duration_ms", "retry_ms", "waiting_ms", "review_ms", "fix_ms", "switch_ms",
      "calls", "rating",
    ],
  },
  with_step: {
    // biome-ignore format: the fields of every step are on the first line
    text: [
      "kind", "name", "outcome", "error_class",
      "provider", "gateway", "model", "request_model", "billable", "chain", "by_person",
    ],
    number: ["duration_ms", "time_to_first_token_ms", "headroom", "cost_usd"],
  },
  with_finding: {
    text: ["label", "cluster", "blame", "step_kind", "step_name", "is_first_cause"],
    number: [],
  },
} as const;

export type TermFilter = keyof typeof TERM_FIELDS;
export type TextField<Filter extends TermFilter> = (typeof TERM_FIELDS)[Filter]["text"][number];
export type NumberField<Filter extends TermFilter> = (typeof TERM_FIELDS)[Filter]["number"][number];

export const TERM_FILTERS = Object.keys(TERM_FIELDS) as TermFilter[];

const MAX_TERMS = 50;

export interface Term {
  field: string;
  /** Empty if the text has no operator. */
  operator: string;
  value: string;
}

export function parseTerm(text: string): Term {
  const [, field = "", operator = "", value = ""] = /^(\w*)(!=|<=|>=|[=<>])?(.*)$/s.exec(text) ?? [];
  return { field, operator, value };
}

export const isTextOperator = (operator: string): boolean => operator === "=" || operator === "!=";

/** Says what is wrong with a term, or returns `undefined` if it is valid. */
export function termMistake(filter: TermFilter, term: string): string | undefined {
  const { field, operator, value } = parseTerm(term);
  const { text, number }: Record<"text" | "number", readonly string[]> = TERM_FIELDS[filter];
  if (text.includes(field)) return isTextOperator(operator) ? undefined : `expected ${field}=VALUE or ${field}!=VALUE`;
  if (!number.includes(field)) return `expected a term on one of the fields ${[...text, ...number].join(", ")}`;
  const isComparison = operator !== "" && !isTextOperator(operator) && /^-?\d{1,20}(\.\d+)?$/.test(value);
  return isComparison
    ? undefined
    : `expected ${field} to be compared with a number by <, <=, > or >=, as in ${field}>0`;
}

const MEANINGS: Record<TermFilter, string> = {
  with: "Keeps the runs that satisfy all of these terms, such as retry_ms>0 or result=unchecked.",
  with_step:
    "Keeps the runs in which one step satisfies all of these terms, such as kind=tool and outcome=error. Without `ended`, that step must have ended in the time range.",
  with_finding: "Keeps the runs in which one finding satisfies all of these terms, such as label=loop and blame=agent.",
};

export function termsSchema(filter: TermFilter) {
  const { text, number } = TERM_FIELDS[filter];
  const numbers = number.length > 0 ? ` These take <, <=, > or >=: ${number.join(", ")}.` : "";
  return termListSchema(MAX_TERMS, (term) => termMistake(filter, term)).describe(
    `${MEANINGS[filter]} Of several = on one field, any may hold. These fields take = or !=: ${text.join(", ")}.${numbers}`,
  );
}
