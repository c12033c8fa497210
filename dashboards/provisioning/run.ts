/** The Grafana dashboard for one run. The console has its own page for this. */
import type { StepColumn } from "../../src/store/views.ts";
import type { Panel } from "../definition.ts";
import { table } from "../sql/queries.ts";
import { stepRows } from "../sql/scope.ts";
import type { GrafanaDashboard } from "./dashboard.ts";
import { chosenNames } from "./macros.ts";
import type { TracePanel } from "./panels.ts";

const IS_SELECTED_RUN = `run_id = ${chosenNames("run")}[1]`;
const MAX_ROWS = 2000;

const summary: Panel = {
  id: "summary",
  title: "Run",
  description: "This is the run whose id is in the box above. The time range does not apply.",
  width: 24,
  ...table(
    {
      started_at: ["Started", "time"],
      agent: ["Agent", "text"],
      release: ["Release", "text"],
      source: ["Source", "text"],
      ending: ["Ending", "text"],
      verdict: ["Verdict", "text"],
      first_cause: ["First cause", "text"],
      blame: ["Blame", "text"],
      duration_ms: ["Duration", "ms"],
      input_tokens: ["Input tokens", "count"],
      output_tokens: ["Output tokens", "count"],
      cost_usd: ["Cost", "usd"],
    },
    `FROM runs\nWHERE ${IS_SELECTED_RUN}`,
  ),
  empty: "Paste a run's id into the box, or pick a run on the Runs dashboard.",
};

const attributes: Panel = {
  id: "attributes",
  title: "Attributes",
  description: "These come from the run's agent span, the spans above it and its resource.",
  width: 24,
  ...table(
    { attribute_key: ["Key", "text"], attribute_value: ["Value", "text"] },
    `FROM runs ARRAY JOIN mapKeys(attributes) AS attribute_key, mapValues(attributes) AS attribute_value
WHERE ${IS_SELECTED_RUN}\nORDER BY attribute_key`,
    MAX_ROWS,
  ),
  empty: "No attributes.",
};

const findings: Panel = {
  id: "findings",
  title: "Findings",
  description: "The first cause comes first. Step numbers are those of the waterfall.",
  width: 24,
  ...table(
    {
      position: ["Step", "number"],
      step_name: ["Name", "text"],
      label: ["Label", "text"],
      weight: ["Severity", "text", "if(is_first_cause, 'first cause', severity)"],
      basis: ["Basis", "text"],
      blame: ["Blame", "text"],
      message: ["Finding", "text"],
      problem_title: ["Problem", "text"],
      evidence: ["Evidence", "text"],
    },
    `FROM findings\nWHERE ${IS_SELECTED_RUN}\nORDER BY is_first_cause DESC, position`,
    MAX_ROWS,
  ),
  empty: "No findings.",
};

const TAGS: StepColumn[] = [
  "outcome",
  "error_class",
  "provider",
  "request_model",
  "input_tokens",
  "output_tokens",
  "cost_usd",
  "time_to_first_token_ms",
  "detail",
];

const WATERFALL_COLUMNS: StepColumn[] = [
  "step_id",
  "parent_step_id",
  "step_agent",
  "position",
  "kind",
  "name",
  "started_at",
  "duration_ms",
  "error_message",
];

const tags = (columns: string[]): string =>
  `arrayFilter(tag -> tag['value'] != '', [
    ${columns.map((name) => `map('key', '${name}', 'value', ifNull(toString(${name}), ''))`).join(",\n    ")}])`;

const waterfall: TracePanel = {
  id: "waterfall",
  kind: "trace",
  title: "Steps",
  description: "Failed steps and the first cause are marked as errors. A step of unknown duration has no width.",
  width: 24,
  sql: `SELECT
  trace_id AS traceID,
  step_id AS spanID,
  parent_step_id AS parentSpanID,
  step_agent AS serviceName,
  toString(position) || '. ' || kind || ' ' || name AS operationName,
  toUnixTimestamp64Micro(started_at) / 1000 AS startTime,
  ifNull(duration_ms, 0) AS duration,
  ${tags(TAGS)} AS tags,
  ${tags(["service", "environment", "release"])} AS serviceTags,
  if(outcome IN ('error', 'fail', 'exhausted') OR step_id IN (SELECT first_cause_step_id FROM runs WHERE ${IS_SELECTED_RUN}),
    2, 0) AS statusCode,
  error_message AS statusMessage
FROM ${stepRows([...WATERFALL_COLUMNS, ...TAGS])}
WHERE ${IS_SELECTED_RUN}
ORDER BY position`,
};

const messages: Panel = {
  id: "messages",
  title: "Messages",
  description:
    "These are the new messages in each model call's input, and its reply. The console shows the full transcript.",
  width: 24,
  ...table(
    {
      started_at: ["Call", "time"],
      role: ["Role", "text"],
      text: ["Text", "text"],
      calls: ["Tool calls", "text", "arrayStringConcat(arrayMap(each -> each.2 || ' ' || each.3, tool_calls), '; ')"],
    },
    `FROM messages
WHERE trace_id IN (SELECT trace_id FROM runs WHERE ${IS_SELECTED_RUN})
  AND (trace_id = ${chosenNames("run")}[1] OR span_id IN (SELECT span_id FROM ${stepRows(["span_id"])} WHERE ${IS_SELECTED_RUN}))
ORDER BY started_at, max(position) OVER (PARTITION BY span_id), span_id, position`,
    MAX_ROWS,
  ),
  empty: "No content was captured, or it has expired.",
};

export const run: GrafanaDashboard = {
  id: "run",
  title: "Run",
  description: "What happened in one run?",
  variables: [],
  textBoxes: { run: "Run id" },
  annotations: [],
  sections: [{ title: "Run", panels: [summary, findings, waterfall, messages, attributes] }],
};
