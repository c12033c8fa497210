import type { Range } from "../../input/time.ts";
import { iso } from "../../input/time.ts";
import { BIN, type PostmortemRuns, type QueryContext } from "../incidents/query-context.ts";

/** The values for the charts, one for each interval of `step_ms` after `from`. Null means unknown. */
export interface ChartData {
  from: string;
  step_ms: number;
  failed: (number | null)[];
  suspect: (number | null)[];
  /** Runs that have the incident's signal, but are neither failed nor suspect. */
  degraded: (number | null)[];
  healthy: (number | null)[];
  p95_ms: (number | null)[];
  cost_usd: (number | null)[];
}

type Figure = Exclude<keyof ChartData, "from" | "step_ms">;

const STEP_SECONDS = [1, 5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 10_800, 21_600, 86_400];
const MAX_BARS = 110;

export async function chartDataOf(context: QueryContext, selection: PostmortemRuns, range: Range): Promise<ChartData> {
  const { ofAgents, hit } = context.conditions(selection);
  const least = (range.to - range.from) / MAX_BARS / 1000;
  const step = 1000 * (STEP_SECONDS.find((seconds) => seconds >= least) ?? 86_400 * Math.ceil(least / 86_400));
  const origin = Math.floor(range.from / step) * step;
  const rows = await context.query<Record<`${Figure}_in`, number | null> & { bin: number }>(
    "curves",
    `
    WITH failed OR suspect AS bad, ${hit} AS hit
    SELECT
      ${BIN} AS bin,
      sumIf(sample_weight, failed) AS failed_in,
      sumIf(sample_weight, suspect) AS suspect_in,
      sumIf(sample_weight, hit AND NOT bad) AS degraded_in,
      sumIf(sample_weight, NOT hit AND NOT bad) AS healthy_in,
      quantileExactWeighted(0.95)(duration_ms - waiting_ms, toUInt64(sample_weight * 100)) AS p95_ms_in,
      sum(cost_usd * sample_weight) AS cost_usd_in
    FROM runs
    WHERE ${context.runs}
        AND ${ofAgents}
    GROUP BY bin
    ORDER BY bin`,
    { from: origin, origin, step },
  );
  const byBin = new Map(rows.map((row) => [row.bin, row]));
  const length = Math.floor((range.to - origin) / step) + 1;
  const valuesOf = (figure: Figure) => Array.from({ length }, (_, bin) => byBin.get(bin)?.[`${figure}_in`] ?? null);
  return {
    from: iso(origin),
    step_ms: step,
    failed: valuesOf("failed"),
    suspect: valuesOf("suspect"),
    degraded: valuesOf("degraded"),
    healthy: valuesOf("healthy"),
    p95_ms: valuesOf("p95_ms"),
    cost_usd: valuesOf("cost_usd"),
  };
}
