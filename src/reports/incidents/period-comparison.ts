/** Answers "what was different about this time?", by comparing a window with the time before it. */

import { causePhrase } from "../../diagnosis/cause.ts";
import { type Difference, differencesOf } from "../../diagnosis/differences.ts";
import { type Dataset, partition } from "../../diagnosis/slices.ts";
import { iso } from "../../input/time.ts";
import { IS_COMPLETE } from "../statement.ts";
import type { Candidate } from "./incidents.ts";
import { millis, type QueryContext } from "./query-context.ts";
import { narrowed, periodQuery, type RunQuery } from "./run-links.ts";

interface Figures {
  from: string;
  to: string;
  runs: number;
  failed_share: number | null;
  p95_ms: number | null;
  cost_per_run_usd: number | null;
  query: RunQuery;
}

export type DifferenceReport = Candidate & { share: number; other_share: number };

export interface PeriodComparison {
  during: Figures;
  before: Figures;
  differences: DifferenceReport[];
}

export const describeDifference = (
  { kind, subject, share, otherShare }: Difference,
  query: RunQuery,
): DifferenceReport => ({
  ...{ kind, subject, text: causePhrase({ kind, subject }), query: narrowed(query, { kind, subject }) },
  ...{ share, other_share: otherShare },
});

export async function comparePeriod(context: QueryContext, { runs }: Dataset): Promise<PeriodComparison> {
  const { window, range, scope } = context;
  const rows = await context.query<Omit<Figures, "from" | "to" | "query"> & { during: boolean }>(
    "comparison",
    `
    SELECT
      toBool(${millis("ended_at")} >= {start:Int64}) AS during,
      sum(sample_weight) AS runs,
      sumIf(sample_weight, failed) / nullIf(sumIf(sample_weight, failed OR ending = 'normal'), 0) AS failed_share,
      quantileExactWeighted(0.95)(if(${IS_COMPLETE}, duration_ms - waiting_ms, NULL), toUInt64(sample_weight * 100)) AS p95_ms,
      sum(cost_usd * sample_weight) / nullIf(sumIf(sample_weight, cost_usd IS NOT NULL), 0) AS cost_per_run_usd
    FROM runs
    WHERE ${context.runs}
    GROUP BY during`,
    { start: window.from },
  );
  const figuresOf = (isDuring: boolean): Figures => {
    const period = isDuring ? window : { from: range.from, to: window.from - 1 };
    const {
      runs = 0,
      failed_share = null,
      p95_ms = null,
      cost_per_run_usd = null,
    } = rows.find(({ during }) => during === isDuring) ?? {};
    return {
      from: iso(period.from),
      to: iso(period.to),
      runs,
      failed_share,
      p95_ms,
      cost_per_run_usd,
      query: periodQuery(scope, period),
    };
  };
  const differences = differencesOf(...partition(runs, ({ endedAt }) => endedAt >= window.from));
  return {
    during: figuresOf(true),
    before: figuresOf(false),
    differences: differences.map((each) => describeDifference(each, periodQuery(scope, window))),
  };
}
