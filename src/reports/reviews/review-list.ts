import type { ReviewFilter } from "../../reviews/requests.ts";
import type { Sql } from "../../store/read-only-sql.ts";
import type { QueuedFinding } from "./review-queue.ts";
import { selectRows } from "./selection.ts";

export interface ReviewDetail {
  correct: boolean;
  comment: string;
  reviewed_by: string;
  reviewed_at: string;
}

export type ReviewRow = QueuedFinding & ReviewDetail;

const OWN_COLUMNS = "step_id, step_name, severity, message, correct, comment, reviewed_by, reviewed_at";

/** The latest review comes first. */
export async function listReviews(
  sql: Sql,
  { correct, limit, offset, ...selection }: ReviewFilter,
  now: number,
): Promise<{ reviews: ReviewRow[]; total: number }> {
  const { of, parameters } = selectRows(selection, now);
  const matching = `FROM ${of("reviews", OWN_COLUMNS)} ${correct === undefined ? "" : `WHERE correct = ${correct}`}`;
  const [page, count] = await Promise.all([
    sql<ReviewRow>(
      `SELECT run_id, trace_id, started_at AS run_started_at, agent, label, ${OWN_COLUMNS} ${matching}
       ORDER BY reviewed_at DESC, trace_id, step_id, label
       LIMIT {limit:UInt32} OFFSET {offset:UInt64}`,
      { ...parameters, limit, offset },
    ),
    sql<{ total: number }>(`SELECT count() AS total ${matching}`, parameters),
  ]);
  return { reviews: page.rows, total: count.rows[0]?.total ?? 0 };
}

/** In the order of their steps. */
export async function reviewsOfRun(sql: Sql, traceId: string, runId: string): Promise<ReviewRow[]> {
  const { rows } = await sql<ReviewRow>(
    `SELECT run_id, trace_id, run_started_at, agent, label, ${OWN_COLUMNS}
     FROM reviews
     WHERE trace_id = {traceId:String} AND run_id = {runId:String}
     ORDER BY position, label`,
    { traceId, runId },
    "lookup",
  );
  return rows;
}
