/** The Grafana dashboard that lists problems. The console has its own page for this, where their status can be set. */

import { all } from "../../src/sql/expressions.ts";
import {
  LATEST_RUN,
  type ProblemColumn,
  problemRows,
  problemRowsOfRuns,
  ROLLUP_FILTERS,
  type RollupScope,
  titleRows,
} from "../../src/sql/problem-rows.ts";
import { FILTERS, oneOf, RELEASES } from "../filters.ts";
import { either, FROM, has, INTERVAL, is, matches, noneOf, TO } from "../sql/placeholders.ts";
import { stackedSeries, subquery, table } from "../sql/queries.ts";
import { runsActiveIn } from "../sql/scope.ts";
import type { GrafanaDashboard } from "./dashboard.ts";

const MAX_PROBLEMS = 200;

const HELD_FILTERS = [
  ...(["environment", "service", "agent", "release", "source"] as const).map((name) => is(name)),
  `(${has("model", "request_models")} OR ${has("model", "models")})`,
];
const ALL_FILTERS = [...HELD_FILTERS, matches("where", "attributes")];
const SCOPE: RollupScope = {
  from: FROM,
  to: TO,
  edges: "[]",
  conditions: HELD_FILTERS,
  filtered: [...ROLLUP_FILTERS],
  isDetailed: `NOT (${(["service", "agent", "release", "model"] as const).map(noneOf).join(" AND ")})`,
};

/** Where the chart's buckets meet, in epoch milliseconds. */
const BUCKET_EDGES = `arrayMap(bucket -> toInt64(bucket) * ${INTERVAL} * 1000,
  range(intDiv(toUnixTimestamp(${FROM}), ${INTERVAL}), intDiv(toUnixTimestamp(${TO}), ${INTERVAL}) + 1))`;

/** The rows of the problems of the runs that the list of runs shows. The rollup holds no attributes. */
const rows = (columns: ProblemColumn[], scope = SCOPE): string =>
  either(
    "where",
    subquery(problemRowsOfRuns(columns, all(runsActiveIn(), ...ALL_FILTERS))),
    subquery(problemRows(columns, scope)),
  );

const latestRuns = `SELECT latest_hour, latest_trace
FROM ${subquery(`SELECT ${LATEST_RUN}\nFROM ${rows(["id", "received_at", "trace_id"])}\nGROUP BY row_id`)}`;

const titles = `SELECT row_id AS titled_id, argMax(row_title, row_received_at) AS latest_title
FROM ${subquery(titleRows(latestRuns, { ...SCOPE, conditions: ALL_FILTERS }))}
GROUP BY row_id`;

/** A run can be erased or analysed again between the two reads. Its problem then keeps the title that its rows have. */
const withTitles = (found: string): string =>
  `FROM ${subquery(found)} AS found\nLEFT JOIN ${subquery(titles)} AS titles ON titles.titled_id = found.id`;
const TITLE = "if(ifNull(latest_title, '') = '', own_title, ifNull(latest_title, ''))";

/** Counting users is most of the list's work, so the problems that it leaves out are dropped first. */
const listed = `SELECT row_id FROM ${rows(["id", "first_cause_runs"])}\nGROUP BY row_id\nHAVING max(row_first_cause_runs) > 0`;

const figures = `SELECT
  row_id AS id,
  argMax(row_title, row_received_at) AS own_title,
  argMax(row_label, row_received_at) AS label,
  argMax(row_blame, row_received_at) AS blame,
  arrayStringConcat(arraySort(arrayFilter(name -> name != '', groupUniqArrayArray(row_agents))), ', ') AS agents,
  sum(row_runs) AS run_count,
  sum(row_failed_runs) AS failed_runs,
  nullIf(uniqExactArray(row_user_hashes), 0) AS users,
  sum(row_cost_usd) AS cost
FROM ${rows(["id", "title", "label", "blame", "agents", "runs", "failed_runs", "user_hashes", "cost_usd", "received_at"])}
WHERE row_id IN ${subquery(listed)}
GROUP BY id`;

/** With a WHERE in place of the HAVING, ClickHouse 26.7 fails once it compiles the filter, at the third run. */
const firstCauses = `SELECT row_id AS id, intDiv(toUnixTimestamp(greatest(started_at, ${FROM})), ${INTERVAL}) * ${INTERVAL} AS bucket_start,
  any(row_title) AS own_title, sum(row_first_cause_runs) AS run_count
FROM ${rows(["id", "title", "first_cause_runs"], { ...SCOPE, edges: BUCKET_EDGES })}
GROUP BY id, bucket_start
HAVING run_count > 0`;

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
              title: ["Problem", "text", TITLE],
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
            `${withTitles(figures)}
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
            time: "toDateTime(bucket_start)",
            by: TITLE,
            value: "sum(run_count)",
            rows: withTitles(firstCauses),
          }),
        },
      ],
    },
  ],
};
