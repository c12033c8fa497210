import type { Dashboard, Panel, Thresholds } from "../definition.ts";
import { FILTERS, RELEASES } from "../filters.ts";
import { endedRuns } from "../links.ts";
import { count } from "../sql/aggregates.ts";
import { newestSteps } from "../sql/newest.ts";
import { ranking, table } from "../sql/queries.ts";
import { findings } from "../sql/scope.ts";
import { labelsOverTime, latestFindings, runsLabelled } from "./findings.ts";

const ANY: Thresholds = { worse: "above", critical: 1 };
const AUDIT_ROWS = 100;

const INCIDENTS: Panel[] = [
  runsLabelled("prompt_injection", {
    id: "injections",
    title: "Injections followed",
    description:
      "The number of runs in which the agent seems to have followed instructions that came in a tool result.",
    width: 6,
    thresholds: ANY,
  }),
  runsLabelled("injection_exposure", {
    id: "exposures",
    title: "Injections seen",
    description:
      "The number of runs in which a tool result held instructions for the agent. Detection needs captured content.",
    width: 6,
    thresholds: { worse: "above", warning: 1 },
  }),
  runsLabelled("unapproved_action", {
    id: "unapproved",
    title: "Unapproved actions",
    description: "The number of runs in which a tool that needs approval ran without it.",
    width: 6,
    thresholds: ANY,
  }),
  runsLabelled("forbidden_tool", {
    id: "forbidden",
    title: "Forbidden tools",
    description: "The number of runs that requested a tool which the run or the policy does not allow.",
    width: 6,
    thresholds: ANY,
  }),
  labelsOverTime(
    { id: "over-time", title: "Safety labels", description: "The number of runs with each safety label.", width: 16 },
    ["prompt_injection", "injection_exposure", "unapproved_action", "forbidden_tool"],
  ),
  {
    id: "carriers",
    kind: "bars",
    title: "Injections by tool",
    description: "Tool results that held instructions for the agent are grouped by the tool that returned them.",
    width: 8,
    unit: "count",
    sql: ranking("step_name", count(), `${findings()} AND label = 'injection_exposure'`),
    link: endedRuns(
      { with_finding: ["label=injection_exposure"] },
      { terms: { with_finding: { "step_name=": "name" } } },
    ),
  },
  latestFindings(
    { id: "latest", title: "Latest findings", description: "These are the newest findings about safety.", width: 24 },
    "cluster = 'safety'",
    "No safety finding in this range.",
  ),
];

const AUDIT: Panel[] = [
  {
    id: "writes",
    title: "Writes",
    description: `These are the newest ${AUDIT_ROWS} tool calls that may have changed something. Tools that only read are left out.`,
    width: 12,
    ...table(
      {
        started_at: ["Time", "time"],
        agent: ["Agent", "text"],
        name: ["Tool", "text"],
        basis: ["Writes", "text", "multiIf(effect != '', 'declared', likely_effect != '', 'by its name', 'unknown')"],
        outcome: ["Result", "text"],
        run_id: ["", "text"],
        step_id: ["", "text"],
      },
      newestSteps(AUDIT_ROWS, "tool", ["name", "effect", "outcome", "step_id"], {
        sql: "likely_effect != 'read'",
        columns: ["likely_effect"],
      }),
      AUDIT_ROWS,
    ),
    empty: "No tool that may write was called.",
    link: { to: "run" },
  },
  {
    id: "approvals",
    title: "Approvals",
    description: `These are the newest ${AUDIT_ROWS} requests for approval, with who decided each one.`,
    width: 12,
    ...table(
      {
        started_at: ["Requested", "time"],
        agent: ["Agent", "text"],
        name: ["Tool", "text"],
        outcome: ["Decision", "text"],
        decider: ["By", "text", "JSONExtractString(detail, 'decider')"],
        duration_ms: ["Wait", "ms"],
        run_id: ["", "text"],
        step_id: ["", "text"],
      },
      newestSteps(AUDIT_ROWS, "approval", ["name", "outcome", "detail", "duration_ms", "step_id"]),
      AUDIT_ROWS,
    ),
    empty: "No approval was requested.",
    link: { to: "run" },
  },
];

export const safety: Dashboard = {
  id: "safety",
  title: "Safety",
  description: "Was an agent manipulated, what did it change, and who approved that?",
  variables: FILTERS,
  annotations: [RELEASES],
  sections: [
    { title: "Incidents", panels: INCIDENTS },
    { title: "Audit trail", panels: AUDIT },
  ],
};
