/** Finds what a page says beyond its rule's row: its likely cause, whom it hits, and its top problem. */
import pLimit from "p-limit";
import { problemFilterSchema } from "../../src/problems/problem-filter.ts";
import { listProblems } from "../../src/reports/problems/problem-list.ts";
import { runCondition } from "../../src/reports/run-list.ts";
import { runSelectionSchema } from "../../src/runs/run-filter.ts";
import type { Sql } from "../../src/store/read-only-sql.ts";
import type { Episode, Explanation, Query } from "./alert-set.ts";
import { findLikelyCauses } from "./likely-cause.ts";
import { runFiltersOf } from "./links.ts";
import type { Rule, RuleSettings } from "./rules.ts";

export interface ExplainContext {
  rules: Rule[];
  sql: Sql;
  config: RuleSettings;
}

/** An outage that hits more agents than this is explained by its first alerts. */
const MAX_EXPLAINED = 20;
/** A page is about what is happening now, although its rule may look hours back. */
const RECENT_MINUTES = 10;

/** The console and a repeated notification show an explanation, so it is renewed while the alert fires. */
const RENEWAL_MS = { page: 300_000, ticket: 3_600_000 };

export const isExplanationOld = ({ labels, endsAt, explainedAt = 0 }: Episode, now: number): boolean =>
  endsAt === undefined && now - explainedAt >= RENEWAL_MS[labels.severity === "page" ? "page" : "ticket"];

/** An explanation can quote an erased run or name an erased user, so one from before an erasure is found again. */
export function forgetExplanations(episodes: Episode[], erasedAt: number): void {
  for (const episode of episodes.filter(({ explainedAt = 0 }) => explainedAt <= erasedAt)) {
    episode.explanation = undefined;
    episode.explainedAt = undefined;
  }
}

/** The link of a rule about speed or cost opens all of an agent's runs, and says nothing about which were hit. */
const selectsAffectedRuns = ({ link }: Rule): boolean => Boolean(link?.where) || "problem" in (link?.columns ?? {});

const lastMinutes = (minutes: number, now: number): Query => ({
  from: new Date(now - minutes * 60_000).toISOString(),
  to: new Date(now).toISOString(),
  ended: "true",
});

async function countRuns(sql: Sql, query: Query, now: number): Promise<{ runs: number; users: number }> {
  const { condition, parameters } = runCondition(runSelectionSchema.parse(query), now);
  const { rows } = await sql<{ runs: number; users: number }>(
    `SELECT count() AS runs, uniqExactIf(user_id, user_id != '') AS users FROM runs WHERE ${condition}`,
    parameters,
  );
  return rows[0] ?? { runs: 0, users: 0 };
}

async function topProblem(sql: Sql, query: Query, now: number): Promise<Explanation["problem"]> {
  const { problems } = await listProblems(sql, problemFilterSchema.parse({ ...query, all: true, sort: "runs" }), now);
  const [top] = problems.sort((a, b) => b.first_cause_runs - a.first_cause_runs);
  return top && { id: top.problem_id, title: top.title, label: top.label };
}

async function describeRuns(episode: Episode, rule: Rule, sql: Sql, now: number): Promise<void> {
  const filters = runFiltersOf(rule, episode);
  for (const minutes of rule.severity === "page" ? [RECENT_MINUTES, rule.minutes] : [rule.minutes]) {
    const query = { ...filters, ...lastMinutes(minutes, now) };
    const [counts, problem] = await Promise.all([countRuns(sql, query, now), topProblem(sql, query, now)]);
    if (counts.runs === 0) continue;
    episode.explanation = { ...episode.explanation, problem, impact: { ...counts, minutes, query } };
    return;
  }
}

/** Fills in each episode's `explanation` as its parts arrive, so a caller that stops waiting has what was found. */
export async function explain(episodes: Episode[], { rules, sql, config }: ExplainContext, now: number): Promise<void> {
  for (const episode of episodes) episode.explainedAt = now;
  const described = episodes.flatMap((episode) => {
    const rule = rules.find(({ id }) => id === episode.labels.alertname);
    return rule && selectsAffectedRuns(rule) ? { episode, rule } : [];
  });
  // One at a time, which leaves query slots for the diagnosis and for the people who have just been paged.
  const limit = pLimit(1);
  const results = await Promise.allSettled([
    findLikelyCauses(episodes, sql, config.objectives, now),
    ...described.slice(0, MAX_EXPLAINED).map(({ episode, rule }) => limit(describeRuns, episode, rule, sql, now)),
  ]);
  for (const result of results) if (result.status === "rejected") throw result.reason;
}
