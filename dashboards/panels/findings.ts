/** Panels about labels and findings that several dashboards share. */

import type { Panel, StatPanel, TimePanel } from "../definition.ts";
import { endedRuns } from "../links.ts";
import { count } from "../sql/aggregates.ts";
import { newestFindings } from "../sql/newest.ts";
import { singleValue, stackedSeries, table } from "../sql/queries.ts";
import { AT } from "../sql/rolled-up.ts";
import { runs } from "../sql/scope.ts";

type Heading = Pick<Panel, "id" | "title" | "description" | "width">;

const LATEST_ROWS = 20;

const listed = (labels: string[]): string => `['${labels.join("', '")}']`;

export const runsLabelled = (label: string, heading: Heading & Pick<StatPanel, "thresholds">): StatPanel => ({
  ...heading,
  kind: "stat",
  unit: "count",
  sql: singleValue(count(`has(labels, '${label}')`), runs()),
  link: endedRuns({ label: [label] }),
});

/** Without `labels`, the panel shows every label. */
export const labelsOverTime = (heading: Heading, labels?: string[]): TimePanel => ({
  ...heading,
  kind: "time",
  draw: "bars",
  unit: "count",
  sql: stackedSeries({
    time: AT,
    by: labels ? `arrayJoin(arrayFilter(each -> has(${listed(labels)}, each), labels))` : "arrayJoin(labels)",
    value: count(),
    rows: runs(),
  }),
  link: endedRuns({}, { columns: { label: "series" } }),
});

export const latestFindings = (heading: Heading, condition: string, empty: string): Panel => ({
  ...heading,
  ...table(
    {
      run_ended_at: ["Run ended", "time"],
      agent: ["Agent", "text"],
      label: ["Label", "text"],
      step_name: ["Step", "text"],
      blame: ["Blame", "text"],
      message: ["Finding", "text"],
      run_id: ["", "text"],
      step_id: ["", "text"],
    },
    newestFindings(LATEST_ROWS, condition),
    LATEST_ROWS,
  ),
  empty,
  link: { to: "run" },
});
