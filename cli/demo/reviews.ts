/** The findings that the people on call reviewed before the demo started. */
import { applyReviews } from "../../collector/analysis/apply-reviews.ts";
import type { Collector } from "../../collector/collector.ts";
import { reviewQueue } from "../../src/reports/reviews/review-queue.ts";
import { queueRequestSchema } from "../../src/reviews/requests.ts";
import { reviewKey } from "../../src/runs/review.ts";
import { saveReviews } from "../../src/store/reviews.ts";

const REVIEWS = 80;
/** The first finding with this label is marked wrong, and all others right. */
const FALSE_ALARM = {
  label: "extra_effect",
  comment: "This customer has moved, so the new billing address is right too.",
};

export async function recordReviews({ storage, pipeline }: Pick<Collector, "storage" | "pipeline">): Promise<void> {
  const request = { ...queueRequestSchema.parse({ source: "live", limit: REVIEWS }), seed: "demo" };
  const reviews = (await reviewQueue(storage.sql, request, Date.now())).map(({ trace_id, run_id, step_id, label }) => ({
    traceId: trace_id,
    runId: run_id,
    stepId: step_id,
    label,
    correct: true,
    comment: "",
  }));
  const disputed = reviews.find(({ label }) => label === FALSE_ALARM.label);
  if (disputed) Object.assign(disputed, FALSE_ALARM, { correct: false });
  const database = await storage.database();
  await saveReviews(database, new Map(reviews.map((review) => [reviewKey(review), review])), "on-call");
  await applyReviews(database, pipeline.dispatcher, reviews);
}
