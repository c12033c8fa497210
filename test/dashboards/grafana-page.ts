/** Runs the queries of the committed Grafana dashboards and follows their links, as Grafana and its plugin would. */
import { readFileSync } from "node:fs";
import { FROM, TO } from "./scenario.ts";

export const dashboardOf = (uid) =>
  JSON.parse(readFileSync(`dashboards/grafana/dashboards/${uid.replace("-", "/")}.json`, "utf8"));

/** The plugin expands the last macro first, so they may be nested. */
function withConditions(sql, values) {
  const last = sql.lastIndexOf("$__conditionalAll(");
  if (last < 0) return sql;
  const expanded = sql
    .slice(last)
    .replace(/^\$__conditionalAll\((.*?), \$(\w+)\)/s, (_, condition, name) => (values[name] ? condition : "1=1"));
  return withConditions(sql.slice(0, last) + expanded, values);
}

/** `values` has the variables that are not on All. Like Grafana, this leaves backslashes as they are. */
export const rowsOf = (collector, { rawSql }, values, { from = FROM, to = TO, seconds = 60 } = {}) =>
  collector.sql(
    withConditions(rawSql, values)
      .replace(/\$\{(\w+):singlequote\}/g, (_, name) => values[name].map((each) => `'${each}'`).join())
      .replaceAll("$__fromTime_ms", `fromUnixTimestamp64Milli(${from})`)
      .replaceAll("$__toTime_ms", `fromUnixTimestamp64Milli(${to})`)
      .replaceAll("$__interval_s", String(seconds)),
  );

function linksOf({ fieldConfig: { defaults, overrides } }, field) {
  const matches = ({ id, options }) => (id === "byName" ? options === field : RegExp(options.slice(1, -1)).test(field));
  const properties = overrides.filter(({ matcher }) => matches(matcher)).flatMap((each) => each.properties);
  return properties.findLast(({ id }) => id === "links")?.value ?? defaults.links ?? [];
}

export const grafanaPage = (collector, uid, values = { source: ["live"] }) => ({
  values,
  /** A title may end with a note in parentheses. Panels of the same title differ in their `type`. */
  async panel(title, type) {
    const panel = dashboardOf(uid).panels.find(
      (each) => each.targets && each.title.replace(/ \(.*\)$/, "") === title && (type ?? each.type) === each.type,
    );
    const rows = await rowsOf(collector, panel.targets[0], values);
    /** Returns the page that the field's link opens, if it has one. The default is a row's first field. */
    const click = (row, field = Object.keys(row)[0]) => {
      const link = linksOf(panel, field)[0]
        ?.url.replace(/\$\{__(?:data\.fields|field\.labels)\.(\w+)\}/g, (_, column) => row[column])
        .replace(/\$\{(\w+):queryparam\}/g, (_, name) =>
          (values[name] ?? []).map((each) => `var-${name}=${each}`).join("&"),
        );
      if (!link) return undefined;
      const { pathname, searchParams } = new URL(link, "http://grafana");
      const names = [...searchParams.keys()].filter((key) => key.startsWith("var-"));
      const chosen = Object.fromEntries(names.map((key) => [key.slice(4), searchParams.getAll(key)]));
      return grafanaPage(collector, pathname.slice(3), chosen);
    };
    return { rows, click };
  },
});
