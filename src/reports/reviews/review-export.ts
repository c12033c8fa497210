import type { ExportRequest } from "../../reviews/requests.ts";
import { type ReviewedTranscript, reviewedTranscript, type StoredResult } from "../../reviews/reviewed-transcript.ts";
import type { Run } from "../../runs/run.ts";
import type { Sql } from "../../store/read-only-sql.ts";
import { reviewsOfRun } from "./review-list.ts";
import { selectRows } from "./selection.ts";

export interface ExportPage {
  transcripts: ReviewedTranscript[];
  /** The reviewed runs of this page whose text was not captured, or has expired. */
  without_content: number;
  next: string | null;
}

/** A page ends early once it is this large, because one run can hold megabytes. */
const PAGE_CHARACTERS = 8 * 2 ** 20;

/** A transcript has the truth of all its run's reviews, even if the selection names only some labels. */
export async function exportReviewedRuns(
  sql: Sql,
  { limit, after, ...selection }: ExportRequest,
  now: number,
  reassemble: (traceId: string, runId: string) => Promise<Run | null>,
): Promise<ExportPage> {
  const { of, parameters } = selectRows(selection, now);
  const { rows } = await sql<{ key: string; trace_id: string; run_id: string; same_id: number; has_expired: boolean }>(
    `SELECT * FROM (
       SELECT
         concat(trace_id, run_id) AS key, trace_id, run_id,
         count() OVER (PARTITION BY run_id) AS same_id, toBool(max(message = '')) AS has_expired
       FROM ${of("reviews", "message")}
       GROUP BY trace_id, run_id)
     WHERE key > {after:String}
     ORDER BY key
     LIMIT {limit:UInt32}`,
    { ...parameters, after, limit: limit + 1 },
  );

  const page: ExportPage = { transcripts: [], without_content: 0, next: null };
  let characters = 0;
  for (const [index, { trace_id: traceId, run_id: runId, same_id, has_expired }] of rows.entries()) {
    if (index === limit || characters > PAGE_CHARACTERS) return { ...page, next: rows[index - 1]?.key ?? null };
    const [run, reviewed] = await Promise.all([
      has_expired ? null : reassemble(traceId, runId),
      storedResult(sql, traceId, runId),
    ]);
    const transcript =
      run && reviewed && reviewedTranscript(same_id > 1 ? `${runId}@${traceId}` : runId, run, reviewed);
    if (transcript) page.transcripts.push(transcript);
    else page.without_content++;
    characters += JSON.stringify(transcript ?? "").length;
  }
  return page;
}

async function storedResult(sql: Sql, traceId: string, runId: string): Promise<StoredResult | undefined> {
  const [{ rows }, reviews] = await Promise.all([
    sql<Omit<StoredResult, "reviews">>(
      "SELECT ending, failed, verdict, labels FROM runs WHERE trace_id = {traceId:String} AND run_id = {runId:String}",
      { traceId, runId },
      "lookup",
    ),
    reviewsOfRun(sql, traceId, runId),
  ]);
  return rows[0] && { ...rows[0], reviews };
}
