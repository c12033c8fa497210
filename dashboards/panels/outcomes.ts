import { CHECK_DIFFERENCES } from "../../src/sql/expressions.ts";
import type { Dashboard, Panel } from "../definition.ts";
import { FILTERS, RELEASES } from "../filters.ts";
import { endedRuns } from "../links.ts";
import { CHECKED, count, FALSE_SUCCESS, outOf, share } from "../sql/aggregates.ts";
import { overTime, ranking, singleValue, table } from "../sql/queries.ts";
import { AT } from "../sql/rolled-up.ts";
import { runs, steps } from "../sql/scope.ts";
import { CONSISTENCY } from "./consistency.ts";
import { latestFindings } from "./findings.ts";

const NORMAL = "ending = 'normal'";
const PASS_RATE = share("verdict = 'pass'", CHECKED);
const UNCHECKED_SHARE = share(`NOT ${CHECKED}`, NORMAL);
const FALSE_SHARE = share("verdict = 'fail'", `${NORMAL} AND ${CHECKED}`);

const FALSE_SUCCESSES = { ending: ["normal"], verdict: ["fail"] };

const VERDICTS: Panel[] = [
  {
    id: "pass-rate",
    kind: "stat",
    title: "Checks passed",
    description: "The share of checked runs that passed all of their checks.",
    width: 8,
    unit: "ratio",
    sql: singleValue(PASS_RATE, runs(), outOf(count("verdict = 'pass'"), count(CHECKED), "checked runs")),
    link: endedRuns({ verdict: ["pass"] }),
  },
  {
    id: "false-successes",
    kind: "stat",
    title: "False successes",
    description: "The number of runs that ended without an error but failed a check.",
    width: 8,
    unit: "count",
    thresholds: { worse: "above", warning: 1 },
    sql: singleValue(count(FALSE_SUCCESS), runs()),
    link: endedRuns(FALSE_SUCCESSES),
  },
  {
    id: "unchecked",
    kind: "stat",
    title: "Unchecked runs",
    description: "The share of normally ended runs that have no check. A false success among them cannot be detected.",
    width: 8,
    unit: "ratio",
    sql: singleValue(UNCHECKED_SHARE, runs()),
    link: endedRuns({ ending: ["normal"], verdict: ["unchecked"] }),
  },
  {
    id: "verdicts",
    kind: "time",
    draw: "bars",
    title: "Verdicts",
    description:
      "Runs are grouped by the result of their checks, and counted when the run ended, even if a check came later.",
    width: 16,
    unit: "count",
    sql: overTime(
      AT,
      { Passed: count("verdict = 'pass'"), Failed: count("verdict = 'fail'"), Unchecked: count(`NOT ${CHECKED}`) },
      runs(),
    ),
    link: endedRuns(
      {},
      {
        figures: {
          Passed: { verdict: ["pass"] },
          Failed: { verdict: ["fail"] },
          Unchecked: { verdict: ["unchecked"] },
        },
      },
    ),
  },
  {
    id: "kinds",
    kind: "bars",
    title: "False successes by kind",
    description: "A state check reports what was wrong, and a plain check does not. A run can have several kinds.",
    width: 8,
    unit: "count",
    sql: ranking(`arrayJoin(${CHECK_DIFFERENCES})`, count(), `${runs()} AND ${FALSE_SUCCESS}`),
    link: endedRuns(FALSE_SUCCESSES, { terms: { with: { "check_difference=": "name" } } }),
  },
  {
    id: "agents",
    title: "Agents",
    description:
      "For each agent's normally ended runs, this shows how many have no check and how many checked ones failed.",
    width: 12,
    ...table(
      {
        agent: ["Agent", "text"],
        runs: ["Ended normally", "count", count()],
        unchecked: ["Unchecked", "ratio", UNCHECKED_SHARE],
        false_share: ["False successes", "ratio", FALSE_SHARE],
        claims: ["Unverified claims", "count", count("has(labels, 'unverified_claim')")],
      },
      `${runs()} AND ${NORMAL}\nGROUP BY agent\nORDER BY runs DESC, agent`,
    ),
    empty: "No run ended normally in this range.",
    link: endedRuns(
      { ending: ["normal"] },
      {
        columns: { agent: "agent" },
        figures: {
          runs: {},
          unchecked: { verdict: ["unchecked"] },
          false_share: { verdict: ["fail"] },
          claims: { label: ["unverified_claim"] },
        },
      },
    ),
  },
  {
    id: "checks",
    title: "Checks",
    description: "The checks with the most failures come first. A score without a threshold neither passes nor fails.",
    width: 12,
    ...table(
      {
        agent: ["Agent", "text"],
        name: ["Check", "text"],
        checks: ["Checks", "count", count()],
        failures: ["Failed", "count", count("outcome = 'fail'")],
        pass_rate: ["Passed", "ratio", share("outcome = 'pass'", "outcome != 'scored'")],
      },
      `${steps("check", ["agent", "name", "outcome"])}\nGROUP BY agent, name\nORDER BY failures DESC, checks DESC, agent, name`,
    ),
    empty: "No checks in this range. Add one with verify() or POST /api/v1/checks.",
    link: endedRuns(
      { with_step: ["kind=check"] },
      {
        columns: { agent: "agent" },
        terms: { with_step: { "name=": "name" } },
        figures: { checks: {}, failures: { with_step: ["outcome=fail"] } },
      },
    ),
  },
  latestFindings(
    {
      id: "latest",
      title: "Latest wrong outcomes",
      description: "These are the newest findings about the outcome of a run.",
      width: 24,
    },
    "cluster = 'outcome' AND label != 'unexplained_failure'",
    "No wrong outcome was found.",
  ),
];

export const outcomes: Dashboard = {
  id: "outcomes",
  title: "Outcomes",
  description: "Did the agents do the job, and do they do it every time?",
  variables: FILTERS,
  annotations: [RELEASES],
  sections: [
    { title: "Verdicts", panels: VERDICTS },
    { title: "Consistency (all sources except replays)", panels: CONSISTENCY },
  ],
};
