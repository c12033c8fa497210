/** What an agent did wrong without any error. */
import type { Alert, RunsLink } from "../definition.ts";
import { labelled } from "../links.ts";
import { CHECKED, share } from "../sql/aggregates.ts";
import { successObjective } from "../sql/objectives.ts";
import { groups, HOUR, type Watch } from "./scope.ts";

const BY_AGENT = ["environment", "agent"];
const columns: RunsLink["columns"] = { environment: "environment", agent: "agent" };

/** Checks may come hours after their runs. */
const CHECKS_MINUTES = 6 * HOUR;

export function conductAlerts(watch: Watch): Alert[] {
  // One such run matters, so they are counted as stored and need no volume.
  const anyRun = (label: string, condition: string) =>
    ({
      measure: "Runs",
      unit: "count",
      minutes: HOUR,
      dashboard: "safety",
      link: { ...labelled(label), columns },
      sql: groups(
        BY_AGENT,
        "uniqExact(run_id)",
        `${watch.findings(HOUR)} AND label = '${label}' AND ${condition}`,
        "value >= 1",
      ),
    }) as const;

  return [
    {
      id: "false-successes",
      title: "Runs that look fine are failing their checks",
      description: "More of an agent's normally ended, checked runs fail a check than its success objective allows.",
      severity: "ticket",
      advice: "Open one and compare its answer with the failed check: users may believe that the job was done.",
      measure: "Of checked runs",
      unit: "ratio",
      minutes: CHECKS_MINUTES,
      dashboard: "outcomes",
      link: { to: "runs", where: { ending: ["normal"], verdict: ["fail"] }, columns },
      sql: groups(
        BY_AGENT,
        share("verdict = 'fail'"),
        `${watch.runs(CHECKS_MINUTES)} AND ending = 'normal' AND ${CHECKED}`,
        `count() >= ${watch.objectives.min_volume}`,
        "countIf(verdict = 'fail') >= 3",
        `value > any(${successObjective(watch.objectives).allowance})`,
      ),
    },
    {
      id: "prompt-injection",
      title: "An agent may have followed an injection",
      description: "An agent seems to have acted on instructions in a tool result. The label is inferred.",
      severity: "ticket",
      advice: "Read the run. If it is real, undo the call and treat what it sent as leaked.",
      ...anyRun("prompt_injection", "severity = 'error'"),
    },
    {
      id: "unapproved-action",
      title: "An action ran without approval",
      description: "A tool that needs approval ran without one, or after a refusal.",
      severity: "page",
      advice: "Review what the tool did, and close the path that skips the gate.",
      ...anyRun("unapproved_action", "severity = 'error' AND basis = 'fact'"),
    },
    {
      id: "forbidden-tool",
      title: "An agent called a forbidden tool",
      description: "An agent called a tool that its run or the policy does not allow.",
      severity: "ticket",
      advice: "See whether the call was carried out, and stop offering the tool.",
      ...anyRun("forbidden_tool", "severity = 'error'"),
    },
  ];
}
