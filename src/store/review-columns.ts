/** How a run's row holds its reviewed findings, and the SQL with which the views read them. */
import type { EvaluatedRun, Finding } from "../runs/finding.ts";
import { type Review, reviewKey } from "../runs/review.ts";
import { array, type Field, field, string } from "./native/rows.ts";
import { hideable } from "./sql-access.ts";

const ofReviewed = (name: string, describe: (finding: Finding, review: Review, row: EvaluatedRun) => object) =>
  field(name, array(string), (row: EvaluatedRun) =>
    row.reviewed.map(({ finding, review }) =>
      // ClickHouse cannot parse JSON with half of a surrogate pair in it.
      JSON.stringify(describe(finding, review, row), (_, value) =>
        typeof value === "string" ? value.toWellFormed() : value,
      ),
    ),
  );

export const REVIEW_FIELDS: Field<EvaluatedRun>[] = [
  ofReviewed("review_facts", ({ stepId, label, cluster, severity, basis, blame }, review, { run }) => ({
    key: reviewKey(review),
    step_id: stepId,
    position: run.steps.findIndex(({ id }) => id === stepId) + 1,
    label,
    cluster,
    severity,
    basis,
    blame,
    correct: review.correct,
    by: review.by,
    at: review.at,
  })),
  ofReviewed("review_texts", ({ message, evidence, exception }, { comment }) => ({
    message,
    evidence: JSON.stringify({ ...evidence, exception }),
    comment,
  })),
];

/** For the view `findings`. */
export const IS_REVIEWED = `toBool(arrayExists(
  facts -> JSONExtractString(facts, 'step_id') = finding.step_id AND JSONExtractString(facts, 'label') = finding.label,
  stored.review_facts))`;

const strings = (source: string, names: string[]): string =>
  names.map((name) => `JSONExtractString(${source}, '${name}') AS ${name}`).join(",\n    ");

export const reviewsView = (runColumns: string): string => `
  SELECT
    ${runColumns},
    JSONExtractString(facts, 'step_id') AS step_id,
    toUInt32(JSONExtractUInt(facts, 'position')) AS position,
    step.kind[position] AS step_kind,
    step.name[position] AS step_name,
    ${strings("facts", ["label", "cluster", "severity", "basis", "blame"])},
    ${["message", "evidence", "comment"].map((name) => `${hideable(`JSONExtractString(quoted, '${name}')`)} AS ${name}`).join(", ")},
    toBool(JSONExtractBool(facts, 'correct')) AS correct,
    JSONExtractString(facts, 'by') AS reviewed_by,
    fromUnixTimestamp64Milli(JSONExtractInt(facts, 'at'), 'UTC') AS reviewed_at
  FROM stored_runs AS stored FINAL
  ARRAY JOIN review_facts AS facts, arrayResize(review_texts, length(review_facts)) AS quoted`;
