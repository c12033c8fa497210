import { compareProportions } from "../../statistics/proportions.ts";
import type { PostmortemRuns, QueryContext } from "../incidents/query-context.ts";

/** A model or a tool that failed more, or answered more slowly, during the incident. */
export interface Dependency {
  kind: "model" | "tool";
  name: string;
  provider: string;
  calls: number;
  error_rate: number;
  usual_error_rate: number | null;
  error_class: string;
  median_ms: number | null;
  usual_median_ms: number | null;
  worse_in: "errors" | "latency";
}

type Row = Omit<Dependency, "worse_in"> & Record<"stored" | "errors" | "other_stored" | "other_errors", number>;

const MIN_EVIDENCE = 5;
const MIN_CALLS = 10;

export async function worseDependencies(context: QueryContext, selection: PostmortemRuns): Promise<Dependency[]> {
  const { ofAgents, during } = context.conditions(selection);
  const rows = await context.query<Row>(
    "dependencies",
    `
    WITH ${during("run_ended_at")} AS during, outcome = 'error' AS erred
    SELECT
      kind,
      if(request_model = '', steps.name, request_model) AS name,
      provider,
      sumIf(sample_weight, during) AS calls,
      sumIf(sample_weight, during AND erred) / calls AS error_rate,
      sumIf(sample_weight, NOT during AND erred) / nullIf(sumIf(sample_weight, NOT during), 0) AS usual_error_rate,
      topKIf(1)(steps.error_class, during AND erred)[1] AS error_class,
      medianIf(duration_ms, during AND NOT erred) AS median_ms,
      medianIf(duration_ms, NOT during AND NOT erred) AS usual_median_ms,
      countIf(during) AS stored,
      countIf(during AND erred) AS errors,
      countIf(NOT during) AS other_stored,
      countIf(NOT during AND erred) AS other_errors
    FROM steps
    WHERE kind IN ('model', 'tool')
      AND ${context.ofRuns(ofAgents)}
    GROUP BY kind, name, provider
    HAVING calls > 0
    ORDER BY calls * (error_rate - ifNull(usual_error_rate, 0)) DESC, calls DESC, name
    LIMIT 1000`,
  );
  return rows.flatMap(({ stored, errors, other_stored, other_errors, ...row }): Dependency[] => {
    const rose =
      compareProportions({ hits: errors, runs: stored }, { hits: other_errors, runs: other_stored }) >= MIN_EVIDENCE;
    const isNewAndFailing = other_stored === 0 && errors >= MIN_EVIDENCE && row.error_rate >= 0.25;
    if ((rose && row.error_rate >= 1.5 * (row.usual_error_rate ?? 0)) || isNewAndFailing) {
      return [{ ...row, worse_in: "errors" }];
    }
    const slowed = (row.median_ms ?? 0) > 2 * (row.usual_median_ms ?? Infinity);
    return slowed && Math.min(stored, other_stored) >= MIN_CALLS ? [{ ...row, worse_in: "latency" }] : [];
  });
}
