import { type Accuracy, JUDGE_ACCURACY, publishedAccuracy } from "../../detectors/accuracy.ts";
import { LABELS, labelEntry } from "../../detectors/catalogue.ts";
import { describeLabel, JUDGE_LABELS, judgeLabel } from "../../judge/labels.ts";
import type { Question } from "../../judge/questions.ts";
import { precisionOf, type ReviewCounts } from "../../reviews/precision.ts";
import type { FindingSelection } from "../../reviews/requests.ts";
import type { Interval } from "../../statistics/proportions.ts";
import type { Sql } from "../../store/read-only-sql.ts";
import { selectRows } from "./selection.ts";

export interface LabelPrecision {
  label: string;
  cluster: string;
  meaning: string;
  findings: number;
  reviewed: number;
  right: number;
  precision: number | null;
  interval: Interval | null;
  published: PublishedPrecision | null;
}

interface PublishedPrecision {
  method: Accuracy["method"];
  precision: number | null;
  sample: number | null;
  reason: string;
}

type Counted = { label: string; cluster: string };

/**
 * Returns every built-in label, those of the judge's `questions`, and every other that the selected runs have. Those with
 * the most findings come first.
 */
export async function labelPrecisions(
  sql: Sql,
  selection: FindingSelection,
  now: number,
  questions: Question[],
): Promise<LabelPrecision[]> {
  const { of, parameters } = selectRows(selection, now);
  const [waiting, judged] = await Promise.all([
    sql<Counted & { findings: number }>(
      `SELECT label, any(cluster) AS cluster, uniqExact(trace_id, run_id, step_id) AS findings
       FROM ${of("findings", "step_id, cluster, reviewed")}
       WHERE NOT reviewed
       GROUP BY label`,
      parameters,
    ),
    sql<Counted & ReviewCounts>(
      `SELECT
         label, any(run_cluster) AS cluster,
         sum(run_right) AS "right", sum(run_reviewed) AS reviewed, sum(run_reviewed * run_reviewed) AS squares
       FROM (
         SELECT label, any(cluster) AS run_cluster, uniqExactIf(step_id, correct) AS run_right, uniqExact(step_id) AS run_reviewed
         FROM ${of("reviews", "step_id, cluster, correct")}
         GROUP BY label, trace_id, run_id)
       GROUP BY label`,
      parameters,
    ),
  ]);
  const [unreviewed, counts] = [byLabel(waiting.rows), byLabel(judged.rows)];
  const own = new Map(questions.filter(({ isOwn }) => isOwn).map(({ label, ask }) => [label, ask]));
  const defined = [...Object.keys({ ...LABELS, ...JUDGE_LABELS }), ...own.keys()];
  const wanted = [selection.label ?? defined].flat().filter((label) => defined.includes(label));

  return [...new Set([...wanted, ...unreviewed.keys(), ...counts.keys()])]
    .map((label): LabelPrecision => {
      const { right = 0, reviewed = 0, squares = 0 } = counts.get(label) ?? {};
      const stored = unreviewed.get(label) ?? counts.get(label);
      const cluster = (labelEntry(label) ?? stored ?? judgeLabel(label))?.cluster ?? "custom";
      // A policy may have a label of its own with the name of one of the judge's.
      const isJudged = own.has(label) || (judgeLabel(label) !== undefined && cluster !== "custom");
      return {
        label,
        cluster,
        meaning: own.get(label) ?? describeLabel(label)?.meaning ?? "",
        findings: reviewed + (unreviewed.get(label)?.findings ?? 0),
        reviewed,
        right,
        ...precisionOf({ right, reviewed, squares }),
        published: publishedOf(isJudged ? JUDGE_ACCURACY : publishedAccuracy(label)),
      };
    })
    .sort((a, b) => b.findings - a.findings || a.label.localeCompare(b.label));
}

const byLabel = <Row extends Counted>(rows: Row[]) => new Map(rows.map((row) => [row.label, row]));

function publishedOf(accuracy: Accuracy | undefined): PublishedPrecision | null {
  if (!accuracy) return null;
  return accuracy.method === "unmeasured"
    ? { method: accuracy.method, precision: null, sample: null, reason: accuracy.reason }
    : { method: accuracy.method, precision: accuracy.precision, sample: accuracy.sample, reason: "" };
}
