import * as grafana from "@grafana/grafana-foundation-sdk/dashboard";
import type { Annotation, Dashboard, Panel, Variable } from "../definition.ts";
import { subquery } from "../sql/queries.ts";
import { type DataSource, displayName, keyOf, query, queryModel, withMacros } from "./macros.ts";
import type { GrafanaNames } from "./names.ts";
import { PAGES } from "./pages.ts";
import { panelOf, type TracePanel } from "./panels.ts";

export interface GrafanaDashboard extends Dashboard<Panel | TracePanel> {
  /** The titles of the text box variables, by id. */
  textBoxes?: Record<string, string>;
  /** A variable of which exactly one option is selected. It comes before the filters. */
  choice?: AnyVariable;
}

type AnyVariable = Omit<Variable, "id"> & { id: string };

function variableOf({ id, title, initial, sql }: AnyVariable, datasource: DataSource) {
  const options = `SELECT ${keyOf("name")} AS value, ${displayName("name")} AS label\nFROM ${subquery(sql)}`;
  return new grafana.QueryVariableBuilder(id)
    .label(title)
    .datasource(datasource)
    .query({ ...queryModel(options, "table", datasource), rawSql: withMacros(options, true) })
    .refresh(grafana.VariableRefresh.OnTimeRangeChanged)
    .multi(true)
    .includeAll(true)
    .allowCustomValue(id === "where")
    .current(initial.length > 0 ? { text: initial, value: initial } : { text: ["All"], value: ["$__all"] });
}

/** Grafana shows an annotation's text as HTML. */
const annotationOf = ({ title, sql }: Annotation, color: string, datasource: DataSource) =>
  new grafana.AnnotationQueryBuilder()
    .name(title)
    .datasource(datasource)
    .enable(true)
    .iconColor(color)
    .target(query(`SELECT * REPLACE (encodeXMLComponent(text) AS text)\nFROM ${subquery(sql)}`, "table", datasource));

export function dashboardOf(
  dashboard: GrafanaDashboard,
  datasource: DataSource,
  names: GrafanaNames,
): grafana.Dashboard {
  const others = new grafana.DashboardLinkBuilder("Runlight")
    .type(grafana.DashboardLinkType.Dashboards)
    .tags([names.key])
    .asDropdown(true)
    .includeVars(true)
    .keepTime(true);
  // The SDK's default would move the link from the dashboard's header into a menu.
  const { placement, ...inHeader } = others.build();
  const builder = new grafana.DashboardBuilder(names.title(dashboard.title))
    .uid(names.uid(dashboard.id))
    .description(dashboard.description)
    .tags([names.key])
    .time({ from: "now-6h", to: "now" })
    .refresh("1m")
    .tooltip(grafana.DashboardCursorSync.Crosshair)
    .link({ build: () => inHeader as grafana.DashboardLink });

  if (dashboard.choice) {
    const [initial = ""] = dashboard.choice.initial;
    const single = variableOf(dashboard.choice, datasource).multi(false).includeAll(false);
    builder.withVariable(single.current({ text: initial, value: initial }));
  }
  for (const variable of dashboard.variables) builder.withVariable(variableOf(variable, datasource));
  for (const [id, title] of Object.entries(dashboard.textBoxes ?? {})) {
    const empty = { text: "", value: "" };
    builder.withVariable(new grafana.TextBoxVariableBuilder(id).label(title).defaultValue("").current(empty));
  }
  for (const annotation of dashboard.annotations) builder.annotation(annotationOf(annotation, "purple", datasource));
  if (dashboard.annotations.length > 0) builder.annotation(annotationOf(PAGES, "red", datasource));

  let id = 0;
  for (const { title, panels } of dashboard.sections) {
    builder.withRow(new grafana.RowBuilder(title).id(++id));
    for (const panel of panels) builder.withPanel(panelOf(panel, ++id, datasource, names));
  }
  return builder.build();
}
