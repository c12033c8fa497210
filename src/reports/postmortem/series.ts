import type { Range } from "../../input/time.ts";
import { groupBy } from "../../runs/group-by.ts";
import { BIN, millis, type QueryContext } from "./query-context.ts";
import { CONDITIONS, OUTLIER_FACTOR } from "./signals.ts";

/** For each interval, the number of stored runs and their total sampling weight. */
export interface Counts {
  stored: number[];
  weighted: number[];
}

export interface AgentSeries {
  agent: string;
  runs: Counts;
  hits: Counts;
}

/** The range runs from the end of the first run to the end of the last. */
export interface Series extends Range {
  step: number;
  runs: Map<string, Counts>;
  signals: Map<string, AgentSeries[]>;
}

const BINS = 200;
const ALL = "all runs";

/** Null if there is no run. */
export async function loadSeries(context: QueryContext): Promise<Series | null> {
  const agents = await context.query<{ agent: string; first: number; last: number; ms: number; usd: number }>(
    "usual",
    `
    SELECT
      agent,
      min(${millis("ended_at")}) AS first,
      max(${millis("ended_at")}) AS last,
      ifNull(round(medianExact(duration_ms - waiting_ms)), 0) AS ms,
      ifNull(round(medianExact(cost_usd), 6), 0) AS usd
    FROM runs
    WHERE ${context.runs}
    GROUP BY agent
    ORDER BY count() DESC, agent`,
  );
  if (agents.length === 0) return null;
  const from = agents.reduce((least, { first }) => Math.min(least, first), Infinity);
  const to = agents.reduce((most, { last }) => Math.max(most, last), 0);
  const step = Math.ceil((to - from + 1) / BINS);
  const busiest = agents.slice(0, 100);
  context.bind({
    known: busiest.map(({ agent }) => agent),
    slow: busiest.map(({ ms }) => OUTLIER_FACTOR * ms),
    costly: busiest.map(({ usd }) => OUTLIER_FACTOR * usd),
  });

  const others = [...CONDITIONS].map(([name, condition]) => `if(${condition}, ['${name}'], [])`);
  const rows = await context.query<{ agent: string; signal: string; bins: [number, number, number][] }>(
    "series",
    `
    SELECT agent, signal, groupArray((bin, stored, weighted)) AS bins
    FROM (
      SELECT agent, signal, ${BIN} AS bin, count() AS stored, sum(sample_weight) AS weighted
      FROM runs
      ARRAY JOIN arrayConcat(
        ['${ALL}'],
        labels,
        ${others.join(",\n        ")}) AS signal
      WHERE ${context.runs}
      GROUP BY agent, signal, bin)
    GROUP BY agent, signal
    ORDER BY signal, agent`,
    { origin: from, step },
  );

  const bySignal = groupBy(rows, ({ signal }) => signal);
  const runs = new Map(bySignal.get(ALL)?.map(({ agent, bins }) => [agent, countsOf(bins)]));
  bySignal.delete(ALL);
  const agentSeriesOf = (own: typeof rows): AgentSeries[] =>
    own.map(({ agent, bins }) => ({ agent, runs: runs.get(agent) ?? countsOf([]), hits: countsOf(bins) }));
  return { from, to, step, runs, signals: new Map([...bySignal].map(([signal, own]) => [signal, agentSeriesOf(own)])) };
}

/** Runs that arrived between the two queries may fall outside the intervals, and are left out. */
function countsOf(bins: [number, number, number][]): Counts {
  const counts = { stored: new Array<number>(BINS).fill(0), weighted: new Array<number>(BINS).fill(0) };
  for (const [bin, stored, weighted] of bins) {
    if (bin < 0 || bin >= BINS) continue;
    counts.stored[bin] = stored;
    counts.weighted[bin] = weighted;
  }
  return counts;
}
