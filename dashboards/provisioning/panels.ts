import * as common from "@grafana/grafana-foundation-sdk/common";
import * as grafana from "@grafana/grafana-foundation-sdk/dashboard";
import { PanelBuilder as StatBuilder } from "@grafana/grafana-foundation-sdk/stat";
import { PanelBuilder as TableBuilder } from "@grafana/grafana-foundation-sdk/table";
import { PanelBuilder as TimeBuilder } from "@grafana/grafana-foundation-sdk/timeseries";
import { type Column, OTHER, type Panel, type StatPanel, type TablePanel, type TimePanel } from "../definition.ts";
import { limitOf } from "../sql/placeholders.ts";
import { hasSeriesColumn, urlOf, withKeys } from "./links.ts";
import { type DataSource, query } from "./macros.ts";
import type { GrafanaNames } from "./names.ts";
import { COLOURS, NONE, thresholdsOf, UNITS, UNKNOWN } from "./styles.ts";

/** The waterfall of one run. */
export interface TracePanel extends Pick<Panel, "id" | "title" | "description" | "width" | "sql"> {
  kind: "trace";
}

const HEIGHTS = { stat: 4, time: 8, bars: 8, table: 8, trace: 16 };

const OTHER_SERIES = `/${OTHER.replace(/[()]/g, "\\$&")}/`;

function stat({ unit, thresholds, sql }: StatPanel) {
  const builder = new StatBuilder()
    .unit(UNITS[unit])
    .noValue(UNKNOWN)
    .thresholds(thresholdsOf(thresholds))
    .graphMode(common.BigValueGraphMode.None)
    // A reduced value has no row, so it would lose its note and the columns that its link reads.
    .reduceOptions(new common.ReduceDataOptionsBuilder().values(true).calcs([]));
  if (!/\bAS note\b/.test(sql)) return builder.textMode(common.BigValueTextMode.Value);
  // Grafana names a row's value after the row's text columns. For an empty note it would show `UNKNOWN`.
  return builder.textMode(common.BigValueTextMode.ValueAndName).overrideByName("note", [{ id: "noValue", value: " " }]);
}

function time(panel: TimePanel) {
  const builder = new TimeBuilder()
    .unit(UNITS[panel.unit])
    .min(0)
    .maxDataPoints(150)
    .interval("5s")
    .legend(new common.VizLegendOptionsBuilder().showLegend(true))
    .tooltip(new common.VizTooltipOptionsBuilder().mode(common.TooltipDisplayMode.Multi));
  if (hasSeriesColumn(panel)) builder.displayName(`\${__field.labels.name}`);
  for (const [name, fixedColor] of Object.entries(COLOURS)) {
    if (panel.sql.includes(`AS "${name}"`)) {
      builder.overrideByName(name, [{ id: "color", value: { mode: "fixed", fixedColor } }]);
    }
  }
  if (panel.thresholds) {
    const dashed = new common.GraphThresholdsStyleConfigBuilder().mode(common.GraphThresholdsStyleMode.Dashed);
    builder.thresholds(thresholdsOf(panel.thresholds)).thresholdsStyle(dashed);
  }
  // Points are shown, because a single bucket between two gaps has no line.
  if (panel.draw === "lines") return builder.spanNulls(false).showPoints(common.VisibilityMode.Always).pointSize(3);
  return builder
    .drawStyle(common.GraphDrawStyle.Bars)
    .barAlignment(common.BarAlignment.After)
    .fillOpacity(80)
    .showPoints(common.VisibilityMode.Never)
    .stacking(new common.StackingConfigBuilder().mode(common.StackingMode.Normal));
}

function table({ columns, empty }: Pick<TablePanel, "columns" | "empty">) {
  // Links read columns that are not shown, so those are hidden instead of dropped. The pattern cannot match a shown
  // column's title, because every title has a character other than a lower-case letter.
  const others = `/^(?!(?:${columns.map(({ name }) => name).join("|")})$)(?:[a-z_]+)$/`;
  const builder = new TableBuilder().noValue(empty).overrideByRegexp(others, [
    { id: "custom.hidden", value: true },
    // A link gets a column's displayed text, which without this unit is `1.1` for the release `1.10`.
    { id: "unit", value: UNITS.text },
  ]);
  for (const column of columns) builder.overrideByName(column.name, columnOverrides(column));
  return builder;
}

/** Grafana cannot mark one cell from another, so `at_least` is shown as a column. */
function tableWithCostStatus({ columns, empty }: TablePanel) {
  const options = { true: { text: "at least" }, false: { text: "complete" } };
  return table({ columns: [...columns, { name: "at_least", title: "Cost is", unit: "text" }], empty }).overrideByName(
    "at_least",
    [{ id: "mappings", value: [{ type: "value", options }] }],
  );
}

function columnOverrides({ title, unit, thresholds }: Column): grafana.DynamicConfigValue[] {
  const properties = {
    displayName: title,
    unit: UNITS[unit],
    noValue: unit === "text" ? NONE : UNKNOWN,
    ...(thresholds && { thresholds: thresholdsOf(thresholds).build(), "custom.cellOptions": { type: "color-text" } }),
    ...(unit === "text" && { "custom.inspect": true }),
  };
  return Object.entries(properties).map(([id, value]) => ({ id, value }));
}

function visualization(panel: Panel) {
  if (panel.kind === "stat") return stat(panel);
  if (panel.kind === "time") return time(panel);
  if (panel.kind === "table") return /\bAS at_least\b/.test(panel.sql) ? tableWithCostStatus(panel) : table(panel);
  // Unlike a bar gauge, a table can give each row a link made from a hidden column.
  const columns: Column[] = [
    { name: "name", title: "Name", unit: "text" },
    { name: "value", title: "Value", unit: panel.unit },
  ];
  return table({ columns, empty: "None in this range." })
    .showHeader(false)
    .overrideByName("value", [
      { id: "min", value: 0 },
      { id: "color", value: { mode: "fixed", fixedColor: "blue" } },
      { id: "custom.cellOptions", value: { type: "gauge", mode: "basic" } },
    ]);
}

function linked(panel: Panel, datasource: DataSource, names: GrafanaNames) {
  const builder = visualization(panel);
  builder.withTarget(query(withKeys(panel), panel.kind === "time" ? "timeseries" : "table", datasource));
  const { link } = panel;
  if (!link) return builder;

  // Grafana cannot pass on the end of a point's time bucket, so a chart's link covers the whole range.
  const listing = panel.kind === "time" ? "List this series' runs in the whole time range" : "List these runs";
  const title = link.to === "run" ? "Open this run" : listing;
  // The SDK's builder makes a link for a dashboard's header, with a `placement` and other fields that a data link lacks.
  const dataLink = (figure?: string) =>
    ({ title, url: urlOf(link, panel.kind, names, figure) }) as grafana.DashboardLink;
  const figures = link.to === "runs" ? Object.keys(link.figures ?? {}) : [];
  for (const figure of figures) builder.overrideByName(figure, [{ id: "links", value: [dataLink(figure)] }]);

  if (panel.kind === "table" || panel.kind === "bars") {
    // As a default, the link would be on every cell of a row, although the cells count different runs.
    const column = panel.kind === "table" ? (panel.columns[0] as Column).name : "name";
    return builder.overrideByName(column, [{ id: "links", value: [dataLink()] }]);
  }
  if (hasSeriesColumn(panel)) builder.overrideByRegexp(OTHER_SERIES, [{ id: "links", value: [] }]);
  return figures.length > 0 ? builder : builder.dataLinks([{ build: () => dataLink() }]);
}

/** Grafana cannot say whether rows or unpriced calls were left out, so the title always says that they may be. */
function titleOf({ title, kind, sql }: Panel | TracePanel): string {
  const rows = limitOf(sql);
  if (kind === "time" && /\bAS at_least\b/.test(sql)) return `${title} (at least, if calls are unpriced)`;
  return rows === undefined || rows === 1 ? title : `${title} (up to ${rows} rows)`;
}

export function panelOf(panel: Panel | TracePanel, id: number, datasource: DataSource, names: GrafanaNames) {
  const builder =
    panel.kind === "trace"
      ? new grafana.PanelBuilder().type("traces").withTarget(query(panel.sql, "traces", datasource))
      : linked(panel, datasource, names);
  builder.id(id).title(titleOf(panel)).description(panel.description).datasource(datasource);
  return builder.span(panel.width).height(panel.id === "list" ? 24 : HEIGHTS[panel.kind]);
}
