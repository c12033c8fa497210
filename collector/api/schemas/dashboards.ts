import { z } from "zod";
import { whereSchema } from "../../../src/runs/attribute-filter.ts";
import { TERM_FILTERS } from "../../../src/runs/term-filters.ts";
import { sqlResultSchema } from "./sql.ts";

export const unitSchema = z.enum(["count", "number", "ratio", "times", "ms", "usd", "time", "text"]).meta({
  id: "Unit",
  description: "How to show a value. A `ratio` runs from 0 to 1, `times` is a multiple, and `time` is an instant.",
});
export type Unit = z.infer<typeof unitSchema>;

const thresholdsSchema = z
  .object({ worse: z.enum(["above", "below"]), warning: z.number().optional(), critical: z.number().optional() })
  .meta({ id: "Thresholds", description: "A value at or past a level is shown in that level's colour." });
export type Thresholds = z.infer<typeof thresholdsSchema>;

// biome-ignore format: the filters that every dashboard has are on the first line
const filterNameSchema = z.enum([
  "environment", "service", "agent", "model", "release", "source", "where",
  "label", "blame", "cluster", "ending", "verdict", "failed", "tool", "provider", "error_class", "task", "problem", "q",
  "status", "cause", "ended", "with", "with_step", "with_finding",
]).meta({ id: "FilterName", description: "A filter of the list of runs." });
export type FilterName = z.infer<typeof filterNameSchema>;

const filtersSchema = z.partialRecord(filterNameSchema, z.array(z.string()));

export const runsLinkSchema = z
  .object({
    to: z.literal("runs"),
    where: filtersSchema.optional().describe("Filters with fixed values. An empty list removes the filter."),
    columns: z
      .partialRecord(filterNameSchema, z.string())
      .optional()
      .describe("Filters that take their value from a column of the clicked row, besides any values in `where`."),
    terms: z
      .partialRecord(z.enum(TERM_FILTERS), z.record(z.string(), z.string()))
      .optional()
      .describe("Further terms for each filter: the start of a term, and the column that gives its value."),
    figures: z
      .record(z.string(), filtersSchema)
      .optional()
      .describe("What replaces `where` for each named series or column. If it is given, other series have no link."),
  })
  .meta({ id: "RunsLink", description: "A link to the list of runs. It keeps the page's time range and filters." });

const runLinkSchema = z
  .object({ to: z.literal("run") })
  .meta({ id: "RunLink", description: "A link to the run in the row's `run_id`, at the step in its `step_id`." });

const linkSchema = z.discriminatedUnion("to", [runsLinkSchema, runLinkSchema]);
export type Link = z.infer<typeof linkSchema>;

const query = { id: z.string(), title: z.string(), sql: z.string() };
const panel = {
  ...query,
  description: z.string(),
  width: z.int().describe("In 24ths of the page's width."),
  link: linkSchema.optional(),
};
const measured = { unit: unitSchema, thresholds: thresholdsSchema.optional() };

const statPanelSchema = z.object({ kind: z.literal("stat"), ...panel, ...measured }).meta({
  id: "StatPanel",
  description: "A single figure. Its query gives one row of `value` and an optional `note`.",
});
export type StatPanel = z.infer<typeof statPanelSchema>;

const timePanelSchema = z
  .object({
    kind: z.literal("time"),
    ...panel,
    ...measured,
    draw: z.enum(["lines", "bars"]),
    hidden: z.array(z.string()).optional().describe("Columns of the result that are not drawn."),
  })
  .meta({
    id: "TimePanel",
    description: "A time series. Its query gives `time, series, value`, or `time` and a column for each line.",
  });
export type TimePanel = z.infer<typeof timePanelSchema>;

const barsPanelSchema = z
  .object({ kind: z.literal("bars"), ...panel, unit: unitSchema })
  .meta({ id: "BarsPanel", description: "A horizontal bar for each row of `name, value`." });
export type BarsPanel = z.infer<typeof barsPanelSchema>;

const columnSchema = z.object({ name: z.string(), title: z.string(), ...measured });
export type Column = z.infer<typeof columnSchema>;

const tablePanelSchema = z
  .object({
    kind: z.literal("table"),
    ...panel,
    columns: z.array(columnSchema).describe("The columns to show. A row may have more, for its link."),
    empty: z.string().describe("The text to show when there are no rows."),
  })
  .meta({ id: "TablePanel", description: "A table." });
export type TablePanel = z.infer<typeof tablePanelSchema>;

const panelSchema = z.discriminatedUnion("kind", [statPanelSchema, timePanelSchema, barsPanelSchema, tablePanelSchema]);
export type Panel = z.infer<typeof panelSchema>;

const variableSchema = z
  .object({
    ...query,
    id: filterNameSchema,
    initial: z.array(z.string()).describe("The values that are selected by default. An empty list means all."),
  })
  .meta({ id: "Variable", description: "A filter of a dashboard. Its query gives the options, as rows of `name`." });
export type Variable = z.infer<typeof variableSchema>;

const dashboardSchema = z
  .object({
    id: z.string(),
    title: z.string(),
    description: z.string(),
    variables: z.array(variableSchema),
    annotations: z.array(z.object(query)).describe("Queries whose rows of `time, text` are marked on time panels."),
    sections: z.array(z.object({ title: z.string(), panels: z.array(panelSchema) })),
  })
  .meta({ id: "Dashboard", description: "The definition of a dashboard." });
export type Dashboard = z.infer<typeof dashboardSchema>;

export const dashboardListSchema = z
  .object({ dashboards: z.array(dashboardSchema) })
  .meta({ id: "DashboardList", description: "Every dashboard. The first is the overview." });
export type DashboardList = z.infer<typeof dashboardListSchema>;

/** The upper limit keeps a bucket's start within 32-bit seconds. */
const OUT_OF_RANGE = "must be a time between the years 1970 and 2100";
export const epochMs = z
  .number()
  .min(0, OUT_OF_RANGE)
  .max(Date.UTC(2100, 0), OUT_OF_RANGE)
  .transform(Math.round)
  .describe("Epoch milliseconds.");

export const dashboardQuerySchema = z.object({
  from: epochMs,
  to: epochMs,
  buckets: z.int().min(1).max(1000).optional().describe("The largest number of time buckets to return."),
  filters: z
    .record(z.string(), z.array(z.string()).max(500))
    .superRefine(({ where }, context) => {
      const message = whereSchema.safeParse(where).error?.issues[0]?.message;
      if (message) context.addIssue({ code: "custom", path: ["where"], message });
    })
    .default({})
    .describe(
      "The selected values of each variable. An empty list means all. A missing one has its `initial` values. The values of `where` are KEY=VALUE.",
    ),
});
export type DashboardQuery = z.input<typeof dashboardQuerySchema>;

export const dashboardResultSchema = z
  .object({
    ...sqlResultSchema.shape,
    limit: z
      .int()
      .optional()
      .describe(
        "The most rows that the panel shows. Its query asks for one more, to learn whether to set `truncated`.",
      ),
    interval_ms: z.number().describe("The width of a time bucket. Buckets start at multiples of it since the epoch."),
    sql: z.string().describe("The query that ran. `POST /api/v1/sql` accepts it together with `params`."),
    params: z.record(z.string(), z.unknown()),
  })
  .meta({ id: "DashboardResult", description: "The result of a dashboard's query." });
export type DashboardResult = z.infer<typeof dashboardResultSchema>;
