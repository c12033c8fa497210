/** Draws findings that nobody has reviewed, so that their reviews give each label's precision without bias. */
import type { QueueRequest } from "../../reviews/requests.ts";
import type { Severity } from "../../runs/finding.ts";
import type { Sql } from "../../store/read-only-sql.ts";
import { selectRows } from "./selection.ts";

export interface QueuedFinding {
  run_id: string;
  trace_id: string;
  run_started_at: string;
  agent: string;
  step_id: string;
  step_name: string;
  label: string;
  severity: Severity;
  message: string;
}

/**
 * A label's findings are drawn in the order of this key, which is exponentially distributed with the run's sampling
 * weight as its rate. A finding that stands for ten is thus ten times as likely to come next.
 */
const DRAW_KEY = "-log((sipHash64({seed:String}, trace_id, run_id, step_id, label) + 0.5) / exp2(64)) / sample_weight";

/** The findings of an open run may still change, and one whose message has expired cannot be judged. */
const CAN_BE_REVIEWED = "NOT reviewed AND run_ending != 'open' AND message != ''";

/** Each finding is of the label with the fewest reviews, counting the findings before it in the queue as reviewed. */
export async function reviewQueue(
  sql: Sql,
  { limit, seed, ...selection }: QueueRequest & { seed: string },
  now: number,
): Promise<QueuedFinding[]> {
  const { of, parameters } = selectRows(selection, now);
  const [drawn, done] = await Promise.all([
    sql<QueuedFinding>(
      `SELECT run_id, trace_id, started_at AS run_started_at, agent, step_id, step_name, label, severity, message
       FROM ${of("findings", "step_id, step_name, severity, message, sample_weight, reviewed, run_ending")}
       WHERE ${CAN_BE_REVIEWED}
       ORDER BY ${DRAW_KEY}
       LIMIT {limit:UInt32} BY label`,
      { ...parameters, limit, seed },
    ),
    sql<{ label: string; reviews: number }>(
      `SELECT label, uniqExact(trace_id, run_id, step_id) AS reviews FROM ${of("reviews", "step_id")} GROUP BY label`,
      parameters,
    ),
  ]);
  const reviews = new Map(done.rows.map(({ label, reviews }) => [label, reviews]));
  // One review covers all the findings with one label on one step.
  const distinct = new Map(drawn.rows.map((row) => [`${row.trace_id} ${row.step_id} ${row.label}`, row]));
  return [...distinct.values()]
    .map((finding) => {
      const turn = reviews.get(finding.label) ?? 0;
      reviews.set(finding.label, turn + 1);
      return { finding, turn };
    })
    .sort((a, b) => a.turn - b.turn)
    .slice(0, limit)
    .map(({ finding }) => finding);
}
