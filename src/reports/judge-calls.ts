/** What the judge has done and spent, from the view `judge_calls`. */
import type { Sql } from "../store/read-only-sql.ts";

/** A day in UTC, which is the budget's day. */
export interface JudgeDay {
  day: string;
  calls: number;
  answered: number;
  findings: number;
  dropped: number;
  cost_usd: number | null;
  /** The calls that `cost_usd` leaves out, because their price or their usage is unknown. */
  unpriced_calls: number;
  charged_usd: number;
}

export interface JudgeCallRow {
  at: string;
  purpose: "failure" | "sample" | "try";
  run_id: string;
  agent: string;
  model: string;
  outcome: "started" | "answered" | "invalid" | "rejected" | "failed";
  error: string;
  duration_ms: number | null;
  input_tokens: number | null;
  output_tokens: number | null;
  cost_usd: number | null;
  charged_usd: number;
  shortened: boolean;
  labels: string[];
  dropped: number;
}

const DAYS = 14;
const LATEST_CALLS = 50;
const RECENT = `judge_calls AS call WHERE at >= toStartOfDay(now('UTC')) - INTERVAL ${DAYS - 1} DAY`;

/** Both lists begin with the newest. */
export async function judgeActivity(sql: Sql): Promise<{ days: JudgeDay[]; calls: JudgeCallRow[] }> {
  const [days, calls] = await Promise.all([
    sql<JudgeDay>(
      `SELECT toString(toDate(at, 'UTC')) AS day, count() AS calls, countIf(outcome = 'answered') AS answered,
         sum(length(labels)) AS findings, sum(call.dropped) AS dropped, sum(call.cost_usd) AS cost_usd,
         countIf(call.cost_usd IS NULL) AS unpriced_calls, sum(call.charged_usd) AS charged_usd
       FROM ${RECENT}
       GROUP BY day
       ORDER BY day DESC`,
    ),
    sql<JudgeCallRow>(
      `SELECT at, purpose, run_id, agent, model, outcome, error, duration_ms, input_tokens, output_tokens, cost_usd,
         charged_usd, shortened, labels, dropped
       FROM ${RECENT}
       ORDER BY at DESC
       LIMIT ${LATEST_CALLS}`,
    ),
  ]);
  return { days: days.rows, calls: calls.rows };
}
