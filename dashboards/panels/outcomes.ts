import type { Dashboard, Panel } from "../definition.ts";
import { FILTERS, RELEASES } from "../filters.ts";
import { CHECKED, count, FALSE_SUCCESS, outOf, share } from "../sql/aggregates.ts";
import { overTime, ranking, single, table } from "../sql/queries.ts";
import { runs, stepsOfRuns } from "../sql/scope.ts";
import { CONSISTENCY } from "./consistency.ts";
import { latestFindings } from "./findings.ts";

const NORMAL = "ending = 'normal'";
const PASS_RATE = share("verdict = 'pass'", CHECKED);
const UNCHECKED_SHARE = share(`NOT ${CHECKED}`, NORMAL);
const FALSE_SHARE = share("verdict = 'fail'", `${NORMAL} AND ${CHECKED}`);

const EFFECTS = "arrayFilter(each -> each IN ('missing_effect', 'wrong_value', 'extra_effect'), labels)";

const VERDICTS: Panel[] = [
  {
    id: "pass-rate",
    kind: "stat",
    title: "Checks passed",
    description: "Runs whose every check passed, among those that were checked.",
    width: 8,
    unit: "ratio",
    sql: single(PASS_RATE, runs(), outOf(count("verdict = 'pass'"), count(CHECKED), "checked runs")),
    link: { to: "runs", where: { verdict: ["fail"] } },
  },
  {
    id: "false-successes",
    kind: "stat",
    title: "False successes",
    description: "Runs that ended normally and failed a check.",
    width: 8,
    unit: "count",
    thresholds: { worse: "above", warning: 1 },
    sql: single(count(FALSE_SUCCESS), runs()),
    link: { to: "runs", where: { ending: ["normal"], verdict: ["fail"] } },
  },
  {
    id: "unchecked",
    kind: "stat",
    title: "Nothing checks",
    description: "Of the runs that ended normally, those with no check: a false success among them goes unseen.",
    width: 8,
    unit: "ratio",
    sql: single(UNCHECKED_SHARE, runs()),
    link: { to: "runs", where: { ending: ["normal"], verdict: ["unchecked"] } },
  },
  {
    id: "verdicts",
    kind: "time",
    draw: "bars",
    title: "Verdicts",
    description: "Runs by what their checks found, at the run's end however late the check came.",
    width: 16,
    unit: "count",
    sql: overTime(
      "ended_at",
      { Passed: count("verdict = 'pass'"), Failed: count("verdict = 'fail'"), Unchecked: count(`NOT ${CHECKED}`) },
      runs(),
    ),
    link: { to: "runs" },
  },
  {
    id: "kinds",
    kind: "bars",
    title: "False successes by kind",
    description: "What a state check found; a run can have several kinds. A plain check does not say.",
    width: 8,
    unit: "count",
    sql: ranking(
      `arrayJoin(if(empty(${EFFECTS}), ['plain check'], ${EFFECTS}))`,
      count(),
      `${runs()} AND ${FALSE_SUCCESS}`,
    ),
    link: { to: "runs", where: { ending: ["normal"], verdict: ["fail"] } },
  },
  {
    id: "agents",
    title: "Agents",
    description: "Of each agent's runs that ended normally: how many nothing checks, and how many checked ones failed.",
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
    link: { to: "runs", columns: { agent: "agent" } },
  },
  {
    id: "checks",
    title: "Checks",
    description: "Each check by name, most failures first. A score with no pass mark neither passes nor fails.",
    width: 12,
    ...table(
      {
        agent: ["Agent", "text"],
        name: ["Check", "text"],
        checks: ["Made", "count", count()],
        failures: ["Failed", "count", count("outcome = 'fail'")],
        pass_rate: ["Passed", "ratio", share("outcome = 'pass'", "outcome != 'scored'")],
      },
      `${stepsOfRuns("check", ["name", "outcome"])}\nGROUP BY agent, name\nORDER BY failures DESC, checks DESC, agent, name`,
    ),
    empty: "No checks in this range. Add one with verify() or POST /api/v1/checks.",
    link: { to: "runs", where: { verdict: ["fail"] }, columns: { agent: "agent" } },
  },
  latestFindings(
    { id: "latest", title: "Latest wrong outcomes", description: "The newest findings about outcomes.", width: 24 },
    "cluster = 'outcome' AND label != 'unexplained_failure'",
    "No wrong outcome was found.",
  ),
];

export const outcomes: Dashboard = {
  id: "outcomes",
  title: "Outcomes",
  description: "Was the job really done, and is it done every time?",
  variables: FILTERS,
  annotations: [RELEASES],
  sections: [
    { title: "Verdicts", panels: VERDICTS },
    { title: "Consistency, from every source but replays", panels: CONSISTENCY },
  ],
};
