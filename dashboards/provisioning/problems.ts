/** The Grafana dashboard that lists problems. The console has its own page for this, where their status can be set. */
import { FILTERS, oneOf, RELEASES } from "../filters.ts";
import { FROM, is, TO } from "../sql/placeholders.ts";
import { stackedSeries, subquery, table } from "../sql/queries.ts";
import { runsActive } from "../sql/scope.ts";
import type { GrafanaDashboard } from "./dashboard.ts";

const MAX_PROBLEMS = 200;

/** One row for each problem of each run. The runs are those that the list of runs shows. */
const occurrences = subquery(`SELECT
  arrayJoin(problems) AS entry, entry.problem_id = problem_id AS is_first_cause,
  started_at, agent, failed, user_id, cost_usd
${runsActive()}`);

const figures = `SELECT
  entry.problem_id AS id,
  argMax(entry.title, started_at) AS title,
  argMax(entry.label, started_at) AS label,
  argMax(entry.blame, started_at) AS blame,
  arrayStringConcat(arraySort(groupUniqArray(agent)), ', ') AS agents,
  count() AS run_count,
  countIf(failed) AS failed_runs,
  nullIf(uniqExactIf(user_id, user_id != ''), 0) AS users,
  sum(cost_usd) AS cost
FROM ${occurrences}
GROUP BY id
HAVING max(is_first_cause)`;

const STATE = `if(status = 'open' AND first_seen >= least(${TO}, now()) - INTERVAL 1 DAY, 'new', status)`;

export const problems: GrafanaDashboard = {
  id: "problems",
  title: "Problems",
  description: "What is there to fix?",
  variables: [
    ...FILTERS,
    {
      id: "status",
      title: "Status",
      initial: ["regressed", "open"],
      sql: oneOf(["regressed", "open", "resolved", "ignored"]),
    },
  ],
  annotations: [RELEASES],
  sections: [
    {
      title: "Problems",
      panels: [
        {
          id: "list",
          title: "Problems",
          description: `Up to ${MAX_PROBLEMS} problems that were a run's first cause, with regressed and new ones first. Click one for its runs.`,
          width: 24,
          ...table(
            {
              title: ["Problem", "text"],
              state: ["Status", "text", STATE],
              label: ["Label", "text"],
              blame: ["Blame", "text"],
              agents: ["Agents", "text"],
              run_count: ["Stored runs", "count"],
              failed_runs: ["Failed", "count"],
              users: ["Users", "count"],
              cost: ["Known cost", "usd"],
              first_seen: ["First seen", "time"],
              last_seen: ["Last seen", "time"],
              first_release: ["First release", "text"],
              problem_id: ["Id", "text"],
            },
            `FROM ${subquery(figures)} AS found
INNER JOIN problem_statuses AS known ON known.problem_id = found.id
WHERE ${is("status")}
ORDER BY indexOf(['regressed', 'new', 'open', 'resolved', 'ignored'], state), failed_runs DESC, run_count DESC, title`,
            MAX_PROBLEMS,
          ),
          empty: "No problem matches.",
          link: { to: "runs", columns: { problem: "problem_id" } },
        },
        {
          id: "trend",
          kind: "time",
          draw: "bars",
          title: "Runs by the problem of their first cause",
          description: "Each failed or suspect run counts once, when it started, whatever the status of its problem.",
          width: 24,
          unit: "count",
          sql: stackedSeries({
            time: `greatest(started_at, ${FROM})`,
            by: "problems[1].title",
            value: "count()",
            rows: `${runsActive()} AND problem_id != ''`,
          }),
        },
      ],
    },
  ],
};
