/** What each field of the filters `with`, `with_step` and `with_finding` is in SQL, for the collector and for Grafana. */
import { type NumberField, TERM_FIELDS, type TermFilter, type TextField } from "../runs/term-filters.ts";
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
} from "./expressions.ts";

export { TERM_FILTERS } from "../runs/term-filters.ts";

/** The fields that are not a column of the same name. */
const COMPUTED: { [Filter in TermFilter]: Partial<Record<TextField<Filter> | NumberField<Filter>, string>> } = {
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

export function fieldSql(filter: TermFilter, field: string): string {
  const computed: Partial<Record<string, string>> = COMPUTED[filter];
  return computed[field] ?? field;
}

export const fieldsOf = (filter: TermFilter, kind: "text" | "number"): readonly string[] => TERM_FIELDS[filter][kind];

/** Whether the field's SQL is an array, because a run may have several values for it. */
export const hasSeveralValues = (field: string): boolean => field === "check_difference";
