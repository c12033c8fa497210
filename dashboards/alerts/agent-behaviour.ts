/** Alerts on what an agent did wrong in runs that reported no error. */
import type { Alert, RunsLink } from "../definition.ts";
import { labelled } from "../links.ts";
import { CHECKED, share } from "../sql/aggregates.ts";
import { successObjective } from "../sql/objectives.ts";
import { type AlertScope, firingGroups, HOUR, REUSE } from "./scope.ts";

const BY_AGENT = ["environment", "agent"];
const columns: RunsLink["columns"] = { environment: "environment", agent: "agent" };

/** Checks may come hours after their runs. */
const CHECKS_MINUTES = 6 * HOUR;

export function agentBehaviourAlerts(scope: AlertScope): Alert[] {
  // A single such run matters, so these alerts need no minimum volume and do not weight runs for sampling.
  const anyRun = (label: string, condition: string) =>
    ({
      measure: "Runs",
      unit: "count",
      minutes: HOUR,
      dashboard: "safety",
      link: { ...labelled(label), columns },
      sql: firingGroups(
        BY_AGENT,
        "uniqExact(run_id)",
        `${scope.findings(HOUR)} AND label = '${label}' AND ${condition}`,
        "value >= 1",
      ),
    }) as const;

  return [
    {
      id: "false-successes",
      title: "Runs that look fine are failing their checks",
      description:
        "An agent's runs are ending normally but failing their checks more often than its success objective allows.",
      severity: "ticket",
      advice:
        "Open one of the runs and compare its answer with the failed check. Users may believe that the job was done.",
      measure: "Share of checked runs that failed",
      unit: "ratio",
      minutes: CHECKS_MINUTES,
      reuseIntervals: REUSE.days,
      dashboard: "outcomes",
      link: { to: "runs", where: { ending: ["normal"], verdict: ["fail"] }, columns },
      sql: firingGroups(
        BY_AGENT,
        share("verdict = 'fail'"),
        `${scope.runs(CHECKS_MINUTES)} AND ending = 'normal' AND ${CHECKED}`,
        `count() >= ${scope.objectives.min_volume}`,
        "countIf(verdict = 'fail') >= 3",
        `value > any(${successObjective(scope.objectives).allowance})`,
      ),
    },
    {
      id: "prompt-injection",
      title: "An agent may have followed an injection",
      description:
        "An agent seems to have followed instructions that came in a tool result. This is inferred, so it may be wrong.",
      severity: "ticket",
      advice: "Read the run. If the injection is real, undo the tool call and treat any data that it sent as leaked.",
      ...anyRun("prompt_injection", "severity = 'error'"),
    },
    {
      id: "unapproved-action",
      title: "An action ran without approval",
      description: "A tool that needs approval ran without it, or after the approval was denied.",
      severity: "page",
      advice: "Review what the tool did, and fix the code path that skips the approval.",
      ...anyRun("unapproved_action", "severity = 'error' AND basis = 'fact'"),
    },
    {
      id: "forbidden-tool",
      title: "An agent called a forbidden tool",
      description: "An agent called a tool that its run or the policy does not allow.",
      severity: "ticket",
      advice: "Check whether the call was executed, and stop offering the tool to the model.",
      ...anyRun("forbidden_tool", "severity = 'error'"),
    },
  ];
}
