import { groupWhere, type Where } from "../runs/attribute-filter.ts";

/**
 * The SQL condition for the filter `where`, and the values to bind. Without a filter, the condition is `true`. In the
 * views `steps`, `steps_by_run` and `findings`, the column is `run_attributes`.
 *
 *     const { text, values } = whereCondition(filter.where);
 *     sql(`SELECT count() FROM runs WHERE failed AND ${text}`, values);
 */
export function whereCondition(
  where: Where,
  column = "attributes",
): { text: string; values: Record<string, string | string[]> } {
  const values: Record<string, string | string[]> = {};
  const conditions = [...groupWhere(where)].map(([key, allowed], i) => {
    values[`where_key_${i}`] = key;
    values[`where_values_${i}`] = allowed;
    return `${column}[{where_key_${i}:String}] IN {where_values_${i}:Array(String)}`;
  });
  return { text: conditions.length === 0 ? "true" : `(${conditions.join(" AND ")})`, values };
}
