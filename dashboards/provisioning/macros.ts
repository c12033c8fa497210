/** Turns placeholders into the macros and variables of Grafana's ClickHouse plugin. */
import type { Builder, Dataquery } from "@grafana/grafana-foundation-sdk/cog";
import { PERIODS } from "../../src/sql/rollups.ts";
import type { RunsParameter } from "../definition.ts";
import { expand, satisfies } from "../sql/placeholders.ts";

export const PLUGIN = "grafana-clickhouse-datasource";

export interface DataSource {
  type: string;
  uid: string;
}

/**
 * Grafana writes a variable's value into the SQL and does not escape a backslash. A variable therefore holds a key in
 * place of a name from telemetry: the name itself if it has only safe characters, or else `~` and the name in hex.
 */
export const keyOf = (name: string): string =>
  `if(${name} = '' OR match(${name}, '[^A-Za-z0-9_.:/-]'), '~' || hex(${name}), ${name})`;

/** The key of the name `""`. */
export const EMPTY_KEY = "~";

export const displayName = (name: string): string => `if(${name} = '', '(none)', ${name})`;

export const chosen = (variable: string): string => `\${${variable}:singlequote}`;

/** The condition, unless the variable is empty or on All. */
export const ifChosen = (variable: RunsParameter | "group", condition: string): string =>
  `$__conditionalAll(${condition}, $${variable})`;

export const noneChosen = (variable: RunsParameter): string => ifChosen(variable, "false");

export const nameOf = (key: string): string => `if(startsWith(${key}, '~'), unhex(substring(${key}, 2)), ${key})`;

/** Decodes the selected keys to names. The result is a constant, so no stored value needs to be encoded. */
export const chosenNames = (variable: string): string => `arrayMap(key -> ${nameOf("key")}, [${chosen(variable)}])`;

/**
 * A variable's options ignore the Attribute filter, and must not name it. Grafana would otherwise load them again when
 * that filter changes, and drop a term that someone has typed.
 */
export const withMacros = (sql: string, isForOptions = false): string =>
  expand(sql, {
    from: "$__fromTime_ms",
    to: "$__toTime_ms",
    interval: "$__interval_s",
    is: (variable, column) => ifChosen(variable, `has(${chosenNames(variable)}, ${column})`),
    none: noneChosen,
    has: (variable, column) => ifChosen(variable, `hasAny(${chosenNames(variable)}, ${column})`),
    matches: (variable, column) => ifChosen(variable, satisfies(column, chosenNames(variable))),
    // The plugin has no macro that can leave out part of a list.
    alsoIfChosen: (_, column) => `, ${column}`,
    // One of the two halves has a condition that is always false, so ClickHouse does not read it.
    either: (variable, chosenRows, otherRows) =>
      `(SELECT * FROM ${chosenRows} WHERE NOT (${noneChosen(variable)})\nUNION ALL SELECT * FROM ${otherRows} WHERE ${noneChosen(variable)})`,
    ifRolledUp: (condition, otherwise, period) => {
      const canServe = `(${isForOptions ? "true" : noneChosen("where")} AND ${period} % ${PERIODS.short} = 0)`;
      return otherwise === "true" ? `(NOT ${canServe} OR ${condition})` : `${canServe} AND ${condition}`;
    },
    limit: (rows) => rows,
  });

const FORMATS = { timeseries: 0, table: 1, traces: 3 };

export const queryModel = (sql: string, queryType: keyof typeof FORMATS, datasource: DataSource) => ({
  refId: "A",
  datasource,
  editorType: "sql",
  format: FORMATS[queryType],
  queryType,
  // The plugin assumes that a query without a version was written for its version 3, and rewrites it.
  pluginVersion: "4.20.0",
  rawSql: withMacros(sql),
});

/** The SDK has no builder for this plugin's queries. */
export const query = (...given: Parameters<typeof queryModel>): Builder<Dataquery> => ({
  build: () => ({ ...queryModel(...given), _implementsDataqueryVariant() {} }),
});
