import { NotFoundError, ReportError } from "../../src/reports/report-error.ts";
import { reviewsOfRun } from "../../src/reports/reviews/review-list.ts";
import { findRun } from "../../src/reports/run-detail.ts";
import type { RunSummary } from "../../src/reports/run-list.ts";
import type { FindingAddress } from "../../src/reviews/requests.ts";
import { reviewKey } from "../../src/runs/review.ts";
import type { Sql } from "../../src/store/read-only-sql.ts";
import { appliedReviews, type ReviewValue, saveReviews } from "../../src/store/reviews.ts";
import { applyReviews } from "../analysis/apply-reviews.ts";
import type { RouteContext } from "./route.ts";
import type { ReviewResult } from "./schemas/reviews.ts";

interface FindingRow {
  label: string;
  step_id: string;
  step_name: string;
  message: string;
}

const OF_RUN = "WHERE trace_id = {traceId:String} AND run_id = {runId:String}";
/** A finding that was marked wrong is only in `reviews`. */
const ALL_FINDINGS = ["findings", "reviews"]
  .map(
    (view) =>
      `SELECT toString(label) AS label, step_id, toString(step_name) AS step_name, message FROM ${view} ${OF_RUN}`,
  )
  .join(" UNION ALL ");

const MAX_NAMED = 10;
const listed = (names: string[]): string => [...new Set(names)].sort().slice(0, MAX_NAMED).join(", ");

/** Stores a review, or with null removes it, and returns once the run's row shows the change. It is safe to repeat. */
export async function changeReview(
  { run_id, label, step_id }: FindingAddress,
  word: { correct: boolean; comment?: string } | null,
  { sql, storage, pipeline, caller, markerCache }: RouteContext,
): Promise<ReviewResult> {
  const before = await findRun(sql, run_id);
  const ids = { traceId: before.trace_id, runId: before.run_id };
  const same = await findingsWithLabel(sql, before, label);
  const chosen = same.filter((finding) => !step_id || finding.step_id === step_id);
  if (chosen.length === 0) {
    const steps = listed(same.map((finding) => finding.step_id));
    throw new NotFoundError(`run ${ids.runId} has ${label} on other steps than "${step_id}", such as ${steps}`);
  }
  const expired = new ReportError(`the content of run ${ids.runId} has expired, so its reviews can no longer change`);
  if (chosen.every(({ message }) => message === "")) throw expired;

  const database = await storage.database();
  const stepIds = new Set(chosen.map((finding) => finding.step_id));
  // A review that has followed its finding to another step or trace is still stored under its first key.
  const earlier = (await appliedReviews(database, ids.traceId, ids.runId)).filter(
    (review) => review.label === label && stepIds.has(review.stepId),
  );
  const changes = new Map<string, ReviewValue | null>(earlier.map(({ key }) => [key, null]));
  const isOnOneStep = new Set(same.map((finding) => finding.step_id)).size === 1;
  for (const { step_id: stepId, step_name } of chosen) {
    const finding = { ...ids, stepId, label, onlyStepName: isOnOneStep ? step_name : undefined };
    // A comment gives the reasons for a verdict, so it stays for as long as the verdict does.
    const kept = earlier.find((review) => review.stepId === stepId && review.correct === word?.correct);
    const comment = word?.comment?.toWellFormed() ?? kept?.comment ?? "";
    changes.set(reviewKey(finding), word && { ...finding, correct: word.correct, comment });
  }
  await saveReviews(database, changes, caller.name);
  await applyReviews(database, pipeline.dispatcher, [ids]);
  markerCache.clear();

  const [{ rows }, reviews] = await Promise.all([
    sql<RunSummary>(`SELECT * FROM runs ${OF_RUN} ORDER BY analysed_at DESC`, ids, "lookup"),
    reviewsOfRun(sql, ids.traceId, ids.runId),
  ]);
  // A span that arrived just now can have given the run another id.
  const run = rows[0] ?? (await findRun(sql, ids.traceId));
  if (run.analysed_at === before.analysed_at) throw expired;
  if (!word || reviews.some((review) => review.label === label && stepIds.has(review.step_id))) return { run, reviews };
  return {
    run,
    reviews,
    warnings: [`the run was analysed again with today's rules, which do not find ${label} there`],
  };
}

async function findingsWithLabel(sql: Sql, { trace_id, run_id }: RunSummary, label: string): Promise<FindingRow[]> {
  const { rows } = await sql<FindingRow>(ALL_FINDINGS, { traceId: trace_id, runId: run_id }, "lookup");
  const same = rows.filter((finding) => finding.label === label);
  if (same.length > 0) return same;
  const others = rows.length > 0 ? `Its labels are ${listed(rows.map((row) => row.label))}` : "It has no findings";
  throw new NotFoundError(`run ${run_id} has no finding with the label "${label}". ${others}`);
}
