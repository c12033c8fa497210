/**
 * The types that define dashboards and alerts. Both the Grafana files and the console's pages are built from them.
 *
 * In every result NULL means unknown and is shown as such, never as 0. A name that is `""` is shown as `(none)`.
 */

import type { TermFilter } from "../src/runs/term-filters.ts";

/** `ratio` runs from 0 to 1 and is shown as a percentage; `times` is a multiple, as in 14×; `time` is an instant. */
export type Unit = "count" | "number" | "ratio" | "times" | "ms" | "usd" | "time" | "text";

/** A value at or beyond a threshold takes that threshold's colour. Either threshold may be missing. */
export interface Thresholds {
  worse: "above" | "below";
  warning?: number;
  critical?: number;
}

/** The values of `where` are terms on a run's attributes, such as `tenant.id=acme`. */
export type Filter = "environment" | "service" | "agent" | "model" | "release" | "source" | "where";

/** The filters of the list of runs. `failed` is `true`, `false` or `suspect`. `status` filters only problems. */
export type RunsParameter =
  | Filter
  | TermFilter
  | "ended"
  | "cause"
  | "label"
  | "blame"
  | "cluster"
  | "ending"
  | "verdict"
  | "failed"
  | "tool"
  | "provider"
  | "error_class"
  | "task"
  | "problem"
  | "status"
  | "q";

export type RunFilters = Partial<Record<RunsParameter, string[]>>;

/**
 * A link to the list of runs. It keeps the time range and the filters, except those that it sets itself. A panel's link
 * must open exactly the runs that the clicked figure counts, so `OTHER` has none.
 */
export interface RunsLink {
  to: "runs";
  /** Fixed filter values. An empty list clears that filter. */
  where?: RunFilters;
  /** For each filter, the column of the clicked row, series or bar that gives its value, besides any in `where`. */
  columns?: Partial<Record<RunsParameter, string>>;
  /** Further terms for each filter: the start of a term, such as `name=`, and the column that gives its value. */
  terms?: Partial<Record<TermFilter, Record<string, string>>>;
  /**
   * What replaces `where` for each named series of a chart or column of a table. If it is given, other series have no
   * link. A table's first column always has the link with `where`.
   */
  figures?: Record<string, RunFilters>;
}

/** A link to the run in the row's `run_id`. If the row has a `step_id`, that step is opened. */
export interface RunLink {
  to: "run";
}

export type Link = RunsLink | RunLink;

/** The series that sums all but the largest few. */
export const OTHER = "(other)";

/** A chart draws at most this many series, besides `OTHER`. */
export const MAX_SERIES = 8;

/** A filter offers at most this many names. */
export const MAX_OPTIONS = 500;

/** A row whose `at_least` is true leaves out unpriced calls, so its figures in US dollars are lower bounds. */
interface PanelBase {
  /** Unique in its dashboard. */
  id: string;
  title: string;
  description: string;
  /** In 24ths of the page. Panels flow from left to right, and each line of them adds up to 24. */
  width: number;
  /** The query, which may use the placeholders of `sql/placeholders.ts`. */
  sql: string;
  link?: Link;
}

/** The query returns one row with `value` and, optionally, a `note` to show under it. */
export interface StatPanel extends PanelBase {
  kind: "stat";
  unit: Unit;
  thresholds?: Thresholds;
}

/**
 * The query returns rows ordered by `time`, the start of a bucket: either `time, series, value`, or `time` and a column
 * for each series. A missing or NULL bucket is drawn as a gap. Bars are stacked.
 */
export interface TimePanel extends PanelBase {
  kind: "time";
  draw: "lines" | "bars";
  /** Columns of the result that are not drawn. */
  hidden?: string[];
  unit: Unit;
  thresholds?: Thresholds;
}

/** A horizontal bar for each row of `name, value`, in the rows' order. */
export interface BarsPanel extends PanelBase {
  kind: "bars";
  unit: Unit;
}

export interface Column {
  name: string;
  title: string;
  unit: Unit;
  thresholds?: Thresholds;
}

/** The table shows only `columns`. A row may have more columns, which its link uses. */
export interface TablePanel extends PanelBase {
  kind: "table";
  columns: Column[];
  /** The text to show when there are no rows. */
  empty: string;
}

export type Panel = StatPanel | TimePanel | BarsPanel | TablePanel;

export interface Section<Kind = Panel> {
  title: string;
  panels: Kind[];
}

/** A multi-value filter. Its query returns the options as rows of `name`. */
export interface Variable {
  id: RunsParameter;
  title: string;
  /** The default selection. An empty list selects every name. */
  initial: string[];
  sql: string;
}

/** Rows of `time, text`, marked on every time panel. */
export interface Annotation {
  id: string;
  title: string;
  sql: string;
}

export interface Dashboard<Kind = Panel> {
  id: string;
  title: string;
  /** The question that the dashboard answers. */
  description: string;
  variables: Variable[];
  annotations: Annotation[];
  sections: Section<Kind>[];
}

/** The body of `POST /api/v1/dashboards/:dashboard/{panels,variables,annotations}/:id`. */
export interface QueryRequest {
  /** Epoch milliseconds. A run belongs to the moment at which it ended, and so does a step. */
  from: number;
  to: number;
  /**
   * The selected names of each variable. A variable that is left out has its `initial`, and an empty list selects all.
   */
  filters?: Partial<Record<RunsParameter, string[]>>;
  /** The most buckets that a time panel may have, for a narrow chart. */
  buckets?: number;
}

/** Times in `rows` are ISO 8601. `POST /api/v1/sql` takes `sql` and `params` as they are. */
export interface QueryReply {
  columns: { name: string; type: string }[];
  rows: Record<string, unknown>[];
  truncated: boolean;
  /** The most rows that the panel shows. If there are more, `truncated` is true. */
  limit?: number;
  /** The width of a bucket. Buckets start at multiples of it since the epoch. */
  interval_ms: number;
  sql: string;
  params: Record<string, unknown>;
}

export interface Alert {
  id: string;
  title: string;
  /** A sentence that says when the alert fires. */
  description: string;
  severity: "page" | "ticket";
  /** The first thing to do. `docs/alerts.md` has the rest. */
  advice: string;
  /** What `value` measures. */
  measure: string;
  unit: Unit;
  /** The length of the alert's longest window. Its links open with this time range. */
  minutes: number;
  /**
   * The query returns a row for each firing instance, with labels such as `agent` and then `value`. No row means OK.
   */
  sql: string;
  /**
   * The ids of the rules that make this rule's result meaningless while they have a row. `sql` does not check them, so
   * whoever evaluates it must: a suppressed rule is `unknown`, and its alerts keep their state.
   */
  suppressedBy?: string[];
  /** While the rule is a ticket, one result of its query may serve this many evaluations, because it reads so many runs. */
  reuseIntervals?: number;
  /** An empty label means that the alert is not limited to one name, so its link must not filter on that label. */
  hasOptionalLabels?: boolean;
  dashboard: string;
  link?: RunsLink;
}
