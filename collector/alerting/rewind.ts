/**
 * Runs a rule of the user's as if it were an earlier time, without changing its text. In ClickHouse, a name that `WITH`
 * defines hides a function or a view of the same name, so the rule becomes a subquery below our own `now` and `runs`.
 */
import type { Sql } from "../../src/store/read-only-sql.ts";
import { QueryError } from "../../src/store/sql-guard.ts";

const AT = "fromUnixTimestamp64Milli({runlight_at:Int64})";
const NOW = [`toDateTime(${AT})`, `toDateTime(${AT}, runlight_0)`];
const NOW64 = [AT, `toDateTime64(${AT}, runlight_0)`, `toDateTime64(${AT}, runlight_0, runlight_1)`];
const TODAY = [`toDate(${AT})`];

/** The functions that read the clock, in lower case, with what stands for them for each number of arguments. */
const CLOCKS = new Map<string, string[]>([
  ...["now", "nowinblock", "current_timestamp", "localtimestamp"].map((name) => [name, NOW] as [string, string[]]),
  ...["now64", "nowinblock64"].map((name) => [name, NOW64] as [string, string[]]),
  ...["today", "curdate", "current_date"].map((name) => [name, TODAY] as [string, string[]]),
  ...["utctimestamp", "utc_timestamp"].map((name) => [name, [`toDateTime(${AT}, 'UTC')`]] as [string, string[]]),
  ["yesterday", [`toDate(${AT}) - 1`]],
]);
/** These can be written without parentheses. */
const BARE_CLOCKS = ["current_timestamp", "localtimestamp", "current_date"];

/** For each view, the time from which a row exists. */
const ROW_TIMES = new Map(
  Object.entries({
    ended_at: ["runs", "runs_with_calls", "runs_by_model", "runs_by_request_model", "run_times", "spans"],
    run_ended_at: ["steps", "steps_by_run", "findings"],
    reviewed_at: ["reviews"],
    started_at: ["messages"],
    time: ["logs"],
    at: ["alert_events"],
  }).flatMap(([column, views]) => views.map((view) => [view, column] as const)),
);

export interface Rewound {
  /** It takes the parameter `runlight_at`, in epoch milliseconds. */
  sql: string;
  /** The views that cannot be read as they were, such as `problems`, whose rows sum all time. */
  unchanged: string[];
}

/** The names come from ClickHouse's own parse tree, so a comment or a string that mentions one has no effect. */
export async function rewind(query: string, sql: Sql): Promise<Rewound> {
  const text = query.trimEnd().replace(/;$/, "");
  const [tree, views] = await Promise.all([
    sql<{ explain: string }>(`EXPLAIN AST ${text}`),
    sql<{ name: string }>("SHOW TABLES"),
  ]);
  const nodes = tree.rows.map(({ explain }) => explain.trim());
  const definitions = new Map<string, string>();
  const unchanged = new Set<string>();

  for (const [index, node] of nodes.entries()) {
    const [type, name = ""] = node.split(" ", 2);
    const clock = CLOCKS.get(name.toLowerCase());
    if (type === "Function" && clock) {
      const count = Number(/\(children (\d+)\)$/.exec(nodes[index + 1] ?? "")?.[1] ?? 0);
      const parameters = Array.from({ length: count }, (_, i) => `runlight_${i}`);
      const definition = `((${parameters.join(", ")}) -> ${clock[count]}) AS ${name}`;
      if (!clock[count] || (definitions.get(name) ?? definition) !== definition)
        throw new QueryError(
          `the rule cannot be replayed unless each call of ${name} has the same number of arguments`,
        );
      definitions.set(name, definition);
    } else if (type === "Identifier" && BARE_CLOCKS.includes(name.toLowerCase())) {
      throw new QueryError(`the rule cannot be replayed unless ${name} is written as a call: ${name}()`);
    } else if (type === "TableIdentifier") {
      const column = ROW_TIMES.get(name);
      if (column) definitions.set(name, `${name} AS (SELECT * FROM ${name} WHERE ${column} <= ${AT})`);
      // A name with its database is not hidden by ours.
      else if (name.includes(".") || views.rows.some((view) => view.name === name)) unchanged.add(name);
    }
  }
  const prefix = definitions.size > 0 ? `WITH ${[...definitions.values()].join(",\n  ")}\n` : "";
  return { sql: `${prefix}SELECT * FROM (\n${text}\n)`, unchanged: [...unchanged] };
}
