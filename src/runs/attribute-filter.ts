/**
 * The filter `where`, which selects runs by their attributes. Terms on different keys must all hold, and of the terms on
 * one key, any. A run has no empty attributes, so `tenant.id=` selects the runs without that key.
 *
 *     groupWhere(["tenant.id=acme", "tenant.id=globex"]) // Map { "tenant.id" => ["acme", "globex"] }
 */

import { MAX_KEY_LENGTH, MAX_VALUE_LENGTH } from "../contract/run-attributes.ts";
import { termListSchema } from "../input/term-list.ts";

export const MAX_WHERE_TERMS = 50;

/** Splits a term at its first `=`. */
export function splitWhere(term: string): [key: string, value: string] {
  const at = term.indexOf("=");
  return at < 0 ? [term, ""] : [term.slice(0, at), term.slice(at + 1)];
}

/** Says what is wrong with a term, or returns `undefined` if it is valid. */
export function whereMistake(term: string): string | undefined {
  if (term.indexOf("=") < 1) return "expected KEY=VALUE, such as tenant.id=acme";
  const [key, value] = splitWhere(term);
  if (key.length > MAX_KEY_LENGTH) return `a run's attribute has a key of at most ${MAX_KEY_LENGTH} characters`;
  if (value.length > MAX_VALUE_LENGTH) return `a run's attribute has a value of at most ${MAX_VALUE_LENGTH} characters`;
  return undefined;
}

export type Where = string | string[] | undefined;

/** The field `where` of a request: one term or several. */
export const whereSchema = termListSchema(MAX_WHERE_TERMS, whereMistake).describe(
  "KEY=VALUE: an exact value of a run's attribute, such as tenant.id=acme. Different keys must all hold, and a key that is given several times may have any of its values. KEY= selects the runs without that key.",
);

/** The values that each key may have. */
export function groupWhere(where: Where): Map<string, string[]> {
  const groups = new Map<string, string[]>();
  for (const [key, value] of [where ?? []].flat().map(splitWhere)) groups.set(key, [...(groups.get(key) ?? []), value]);
  return groups;
}
