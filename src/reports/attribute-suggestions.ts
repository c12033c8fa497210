/** The attribute keys that the selected runs have, and the values of one key. They suggest terms for `where`. */
import { splitWhere } from "../runs/attribute-filter.ts";
import type { RunSelection } from "../runs/run-filter.ts";
import type { Sql } from "../store/read-only-sql.ts";
import { runCondition } from "./run-list.ts";

export interface SuggestionRequest extends RunSelection {
  /** A part of the key or value, in any letter case. */
  contains: string;
  limit: number;
}

export interface AttributeKeys {
  keys: { key: string; runs: number; values: number }[];
  truncated: boolean;
}

export interface AttributeValues {
  values: { value: string; runs: number }[];
  truncated: boolean;
}

const containing = (column: string): string => `positionCaseInsensitiveUTF8(${column}, {contains:String}) > 0`;

/** A key with one value divides nothing, and one with a value for each run is an id, so both come last. */
const KEYS = (condition: string): string => `
  SELECT attribute_key AS key, count() AS runs, least(uniq(attribute_value), runs) AS \`values\`
  FROM runs ARRAY JOIN mapKeys(attributes) AS attribute_key, mapValues(attributes) AS attribute_value
  WHERE ${condition} AND ${containing("attribute_key")}
  GROUP BY key
  ORDER BY key = {contains:String} DESC, \`values\` = 1 OR \`values\` > 0.9 * runs, runs DESC, key
  LIMIT {limit:UInt32} + 1`;

const VALUES = (condition: string): string => `
  SELECT attributes[{key:String}] AS value, count() AS runs
  FROM runs
  WHERE ${condition} AND ${containing("value")}
  GROUP BY value
  ORDER BY value != '' AND value = {contains:String} DESC, value = '', runs DESC, value
  LIMIT {limit:UInt32} + 1`;

export async function suggestKeys(sql: Sql, request: SuggestionRequest, now: number): Promise<AttributeKeys> {
  const { contains, limit } = request;
  const { condition, parameters } = runCondition(request, now);
  const { rows } = await sql<AttributeKeys["keys"][number]>(KEYS(condition), { ...parameters, contains, limit });
  return { keys: rows.slice(0, limit), truncated: rows.length > limit };
}

/** The value `""` stands for the runs without the key. Terms on the key itself are ignored, so that more can be chosen. */
export async function suggestValues(
  sql: Sql,
  request: SuggestionRequest & { key: string },
  now: number,
): Promise<AttributeValues> {
  const { key, contains, limit } = request;
  const where = [request.where ?? []].flat().filter((term) => splitWhere(term)[0] !== key);
  const { condition, parameters } = runCondition({ ...request, where }, now);
  const values = { ...parameters, key, contains, limit };
  const { rows } = await sql<AttributeValues["values"][number]>(VALUES(condition), values);
  return { values: rows.slice(0, limit), truncated: rows.length > limit };
}
