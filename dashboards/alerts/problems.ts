/** A problem's title can quote an error, so it is no label: a notification decides whether to show it. */
import type { Alert } from "../definition.ts";
import { subquery } from "../sql/queries.ts";
import { type AlertScope, ago, DAY, firingGroups, HOUR, REUSE } from "./scope.ts";

const MINUTES = 6 * HOUR;
const BY_PROBLEM = ["environment", "agent", "problem_id"];

/** On Runlight's first day, every problem is new to it. */
const HAS_HISTORY = `(SELECT count() FROM (SELECT 1 FROM run_times WHERE started_at < ${ago(DAY)} LIMIT 1)) = 1`;

export function problemAlerts(scope: AlertScope): Alert[] {
  const base = {
    severity: "ticket",
    measure: "Runs",
    unit: "count",
    minutes: MINUTES,
    reuseIntervals: REUSE.days,
    dashboard: "failures",
    link: { to: "runs", columns: { environment: "environment", agent: "agent", problem: "problem_id" } },
  } as const;

  const recent = `SELECT problem_id FROM problem_statuses WHERE status = 'open' AND first_seen >= ${ago(MINUTES)}`;
  const occurrences = `SELECT environment, agent, started_at, arrayJoin(problem_ids) AS problem_id\n${scope.runs(MINUTES)}`;
  const regressed = "SELECT problem_id, status_changed_at FROM problem_statuses WHERE status = 'regressed'";
  return [
    {
      id: "new-problem",
      title: "A new problem is failing runs",
      description: "A problem that was first seen in the last 6 hours is the first cause of a failed run.",
      advice: "Open the problem and see which release it came with. To end this alert, resolve or ignore the problem.",
      ...base,
      sql: firingGroups(
        BY_PROBLEM,
        "count()",
        `${scope.runs(MINUTES)} AND failed AND ${HAS_HISTORY} AND problem_id IN ${subquery(recent)}`,
        "value >= 1",
      ),
    },
    {
      id: "regressed-problem",
      title: "A resolved problem is back",
      description: "In the last 6 hours, a run had a problem that was marked as resolved before the run started.",
      advice: "Check whether the run's release has the fix. To end this alert, resolve, reopen or ignore the problem.",
      ...base,
      sql: firingGroups(
        BY_PROBLEM,
        "count()",
        `FROM ${subquery(occurrences)} AS occurrences
JOIN ${subquery(regressed)} AS regressed USING problem_id
WHERE started_at > status_changed_at`,
        "value >= 1",
      ),
    },
  ];
}
