import { randomUUID } from "node:crypto";
import { allQuestions } from "../../../src/judge/questions.ts";
import { labelPrecisions } from "../../../src/reports/reviews/label-precision.ts";
import { exportReviewedRuns } from "../../../src/reports/reviews/review-export.ts";
import { listReviews } from "../../../src/reports/reviews/review-list.ts";
import { reviewQueue } from "../../../src/reports/reviews/review-queue.ts";
import {
  exportRequestSchema,
  findingAddressSchema,
  findingSelectionSchema,
  queueRequestSchema,
  reviewFilterSchema,
  reviewSchema,
} from "../../../src/reviews/requests.ts";
import { changeReview } from "../change-review.ts";
import { route } from "../route.ts";
import {
  labelListSchema,
  reviewExportSchema,
  reviewListSchema,
  reviewQueueSchema,
  reviewResultSchema,
} from "../schemas/reviews.ts";
import { labelWarnings } from "../unknown-labels.ts";

const createReviewRoute = route({
  method: "POST",
  path: "/api/v1/reviews",
  summary: "Marks a finding right or wrong, in place of any earlier review. A wrong one no longer counts for its run.",
  permission: "write",
  hidesContent: true,
  input: reviewSchema,
  output: reviewResultSchema,
  handle: ({ correct, comment, ...finding }, context) => changeReview(finding, { correct, comment }, context),
  audit: {
    action: "review",
    subject: ({ run_id, label, step_id, correct }, reply) => ({
      targets: [reply?.run.run_id ?? run_id],
      details: { label, step_id, correct },
    }),
  },
});

const undoReviewRoute = route({
  method: "DELETE",
  path: "/api/v1/reviews",
  summary: "Removes the review of a finding, which then counts for its run again.",
  permission: "write",
  hidesContent: true,
  input: findingAddressSchema,
  output: reviewResultSchema,
  handle: (finding, context) => changeReview(finding, null, context),
  audit: {
    action: "undo_review",
    subject: ({ run_id, label, step_id }, reply) => ({
      targets: [reply?.run.run_id ?? run_id],
      details: { label, step_id },
    }),
  },
});

const reviewsRoute = route({
  method: "GET",
  path: "/api/v1/reviews",
  summary: "Lists the reviewed findings of the runs that match.",
  permission: "read",
  input: reviewFilterSchema,
  output: reviewListSchema,
  handle: async (filter, { config, sql }) => ({
    ...(await listReviews(sql, filter, Date.now())),
    ...(await labelWarnings(filter, config, sql)),
  }),
});

const reviewQueueRoute = route({
  method: "GET",
  path: "/api/v1/reviews/queue",
  summary: "Draws findings to review: evenly over the labels, and at random within each.",
  permission: "read",
  input: queueRequestSchema,
  output: reviewQueueSchema,
  handle: async ({ seed = randomUUID(), ...request }, { config, sql }) => ({
    findings: await reviewQueue(sql, { ...request, seed }, Date.now()),
    ...(await labelWarnings(request, config, sql)),
  }),
});

const reviewExportRoute = route({
  method: "GET",
  path: "/api/v1/reviews/export",
  summary: "Exports the reviewed runs as transcripts with their truth, one page at a time.",
  permission: "read",
  input: exportRequestSchema,
  output: reviewExportSchema,
  handle: async (request, { config, sql, pipeline }) => ({
    ...(await exportReviewedRuns(sql, request, Date.now(), pipeline.dispatcher.worker.loadRun)),
    ...(await labelWarnings(request, config, sql)),
  }),
  audit: { action: "export_reviews", subject: ({ from, to }) => ({ details: { from, to } }) },
});

const labelsRoute = route({
  method: "GET",
  path: "/api/v1/labels",
  summary: "Lists the labels, each with its precision in the reviews of the runs that match, and the published figure.",
  permission: "read",
  input: findingSelectionSchema,
  output: labelListSchema,
  handle: async (selection, { config, sql }) => ({
    labels: await labelPrecisions(sql, selection, Date.now(), config.judge ? allQuestions(config.judge) : []),
    ...(await labelWarnings(selection, config, sql)),
  }),
});

export const REVIEW_ROUTES = [
  labelsRoute,
  reviewsRoute,
  createReviewRoute,
  undoReviewRoute,
  reviewQueueRoute,
  reviewExportRoute,
];
