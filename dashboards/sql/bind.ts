import { PERIODS } from "../../src/sql/rollups.ts";
import type { QueryReply, QueryRequest, Variable } from "../definition.ts";
import { expand, limitOf, satisfies } from "./placeholders.ts";

const MAX_BUCKETS = 150;
/** Most runs of a shorter range are in the hours at its ends, which are read in any case. */
const MIN_ROLLED_UP_MS = 3 * 3_600_000;
const DAY = 86_400;
const ROUND_SECONDS = [5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, DAY];

function bucketSeconds(rangeMs: number, buckets: number): number {
  const least = rangeMs / 1000 / buckets;
  return ROUND_SECONDS.find((seconds) => seconds >= least) ?? Math.ceil(least / DAY) * DAY;
}

/** Fills in a query's placeholders. The viewer's selections become bound parameters and never enter the SQL text. */
export function bind(
  template: string,
  { from, to, filters = {}, buckets = MAX_BUCKETS }: QueryRequest,
  variables: Variable[] = [],
): Pick<QueryReply, "sql" | "params" | "interval_ms" | "limit"> {
  const params: Record<string, unknown> = { from, to };
  const interval = bucketSeconds(to - from, buckets);

  const chosen = (id: Variable["id"]): string[] =>
    filters[id] ?? variables.find((variable) => variable.id === id)?.initial ?? [];

  function condition(id: Variable["id"], test: (names: string) => string): string {
    const names = chosen(id);
    if (names.length === 0) return "true";
    params[id] = names;
    return test(`{${id}:Array(String)}`);
  }
  const sql = expand(template, {
    from: "fromUnixTimestamp64Milli({from:Int64})",
    to: "fromUnixTimestamp64Milli({to:Int64})",
    interval: String(interval),
    is: (id, column) => condition(id, (names) => `${column} IN ${names}`),
    none: (id) => String(chosen(id).length === 0),
    has: (id, column) => condition(id, (names) => `hasAny(${column}, ${names})`),
    matches: (id, column) => condition(id, (terms) => satisfies(column, terms)),
    alsoIfChosen: (id, column) => (chosen(id).length > 0 ? `, ${column}` : ""),
    either: (id, ifChosen, otherwise) => (chosen(id).length > 0 ? ifChosen : otherwise),
    ifRolledUp: (condition, otherwise, period) =>
      to - from >= MIN_ROLLED_UP_MS && chosen("where").length === 0 && Number(period) % PERIODS.short === 0
        ? condition
        : otherwise,
    // The extra row shows that there are more.
    limit: (rows) => rows + 1,
  });
  return { sql, params, interval_ms: interval * 1000, limit: limitOf(template) };
}
