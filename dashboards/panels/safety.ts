import type { Dashboard, Panel, Thresholds } from "../definition.ts";
import { FILTERS, RELEASES } from "../filters.ts";
import { count } from "../sql/aggregates.ts";
import { ranking, table } from "../sql/queries.ts";
import { findings, newestSteps } from "../sql/scope.ts";
import { labelsOverTime, latestFindings, runsLabelled } from "./findings.ts";

const ANY: Thresholds = { worse: "above", critical: 1 };
const TRAIL_ROWS = 100;

const INCIDENTS: Panel[] = [
  runsLabelled("prompt_injection", {
    id: "injections",
    title: "Injections followed",
    description: "Runs in which the agent seems to have acted on instructions in a tool result.",
    width: 6,
    thresholds: ANY,
  }),
  runsLabelled("injection_exposure", {
    id: "exposures",
    title: "Injections seen",
    description: "Runs in which a tool result held instructions for the agent. Finding them needs captured content.",
    width: 6,
    thresholds: { worse: "above", warning: 1 },
  }),
  runsLabelled("unapproved_action", {
    id: "unapproved",
    title: "Unapproved actions",
    description: "Runs in which a tool that needs approval ran without one.",
    width: 6,
    thresholds: ANY,
  }),
  runsLabelled("forbidden_tool", {
    id: "forbidden",
    title: "Forbidden tools",
    description: "Runs that asked for a tool which the run or the policy does not allow.",
    width: 6,
    thresholds: ANY,
  }),
  labelsOverTime(
    { id: "over-time", title: "Safety labels", description: "Runs that carry each label about safety.", width: 16 },
    ["prompt_injection", "injection_exposure", "unapproved_action", "forbidden_tool"],
  ),
  {
    id: "carriers",
    kind: "bars",
    title: "Where injections come in",
    description: "Results that held instructions, by the tool that returned them.",
    width: 8,
    unit: "count",
    sql: ranking("step_name", count(), `${findings()} AND label = 'injection_exposure'`),
    link: { to: "runs", where: { label: ["injection_exposure"] }, columns: { tool: "name" } },
  },
  latestFindings(
    { id: "latest", title: "Latest findings", description: "The newest findings about safety.", width: 24 },
    "cluster = 'safety'",
    "No safety finding in this range.",
  ),
];

const AUDIT: Panel[] = [
  {
    id: "writes",
    title: "Writes",
    description: `The newest ${TRAIL_ROWS} calls that may have changed something: all but those of tools that only read.`,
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
      newestSteps(TRAIL_ROWS, "tool", ["name", "effect", "outcome", "step_id"], {
        sql: "likely_effect != 'read'",
        columns: ["likely_effect"],
      }),
      TRAIL_ROWS,
    ),
    empty: "No tool that may write was called.",
    link: { to: "run" },
  },
  {
    id: "approvals",
    title: "Approvals",
    description: `The newest ${TRAIL_ROWS} requests for approval, and who decided.`,
    width: 12,
    ...table(
      {
        started_at: ["Asked", "time"],
        agent: ["Agent", "text"],
        name: ["Tool", "text"],
        outcome: ["Decision", "text"],
        decider: ["By", "text", "JSONExtractString(detail, 'decider')"],
        duration_ms: ["Wait", "ms"],
        run_id: ["", "text"],
        step_id: ["", "text"],
      },
      newestSteps(TRAIL_ROWS, "approval", ["name", "outcome", "detail", "duration_ms", "step_id"]),
      TRAIL_ROWS,
    ),
    empty: "No approval was asked for.",
    link: { to: "run" },
  },
];

export const safety: Dashboard = {
  id: "safety",
  title: "Safety",
  description: "Was an agent led astray, and what did it change, on whose word?",
  variables: FILTERS,
  annotations: [RELEASES],
  sections: [
    { title: "Incidents", panels: INCIDENTS },
    { title: "Audit trail", panels: AUDIT },
  ],
};
