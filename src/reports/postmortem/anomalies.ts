/**
 * Scans for periods in which a signal is more common than at other times. Each agent is compared with itself, so a
 * change in the mix of agents is not an anomaly.
 */
import { compareProportions, type Proportion, rateOf, subtract } from "../../statistics/proportions.ts";
import { sum } from "../../statistics/sums.ts";
import type { AgentSeries, Counts } from "./series.ts";

export interface Anomaly {
  signal: string;
  /** The index of the first interval, and the index after the last. */
  start: number;
  end: number;
  agents: string[];
  strength: number;
  /** The stored runs of those agents, inside and outside the period. */
  inside: Proportion;
  outside: Proportion;
}

/** Evidence from one agent counts only above this level, which random variation often reaches. */
const MIN_AGENT_EVIDENCE = 2.5;
/** Added to the logarithm of the number of periods and signals tested. `bench/reports.ts` measures the false alarms. */
const MARGIN = 5;
const MIN_HITS = 4;
const MAX_PER_SIGNAL = 4;

/** In heavy traffic any drift is significant, so a rise must also be large. */
const isLarge = (rate: number, usual: number): boolean =>
  rate - usual >= 0.15 || (rate >= 2 * usual && rate - usual >= 0.005);

export function findAnomalies(signals: Map<string, AgentSeries[]>): Anomaly[] {
  const tried = [...signals].filter(
    ([, agentSeries]) => sum(agentSeries, ({ hits }) => sum(hits.stored, Number)) >= MIN_HITS,
  );
  const needed = Math.log(sum(tried, ([, agentSeries]) => sum(agentSeries, ({ hits }) => hits.stored.length))) + MARGIN;
  return tried.flatMap(([signal, agentSeries]) => {
    const found: Anomaly[] = [];
    while (found.length < MAX_PER_SIGNAL) {
      const anomaly = strongest(signal, agentSeries, found);
      if (!anomaly || anomaly.strength < needed) break;
      found.push(anomaly);
    }
    return found;
  });
}

/** The periods of `earlier` anomalies are left out, so that one incident does not hide the next. */
function strongest(signal: string, agentSeries: AgentSeries[], earlier: Anomaly[]): Anomaly | undefined {
  const counters = agentSeries.map((ofAgent) => new CumulativeCounts(ofAgent, earlier));
  const bins = agentSeries[0]?.hits.stored.length ?? 0;
  const binsWithHits = Array.from({ length: bins }, (_, bin) => bin).filter((bin) =>
    counters.some((each) => each.hasHit(bin)),
  );
  let best = { start: 0, end: 0, strength: MIN_AGENT_EVIDENCE };
  for (const [index, start] of binsWithHits.entries()) {
    for (const last of binsWithHits.slice(index)) {
      let strength = MIN_AGENT_EVIDENCE;
      for (const counter of counters) strength += Math.max(0, counter.evidence(start, last + 1) - MIN_AGENT_EVIDENCE);
      if (strength > best.strength) best = { start, end: last + 1, strength };
    }
  }

  const affected = counters.filter((counter) => counter.evidence(best.start, best.end) > MIN_AGENT_EVIDENCE);
  const total = (start: number, end: number): Proportion => ({
    hits: sum(affected, (counter) => counter.countBetween("stored", start, end).hits),
    runs: sum(affected, (counter) => counter.countBetween("stored", start, end).runs),
  });
  const inside = total(best.start, best.end);
  if (inside.hits < MIN_HITS) return undefined;
  return {
    signal,
    ...best,
    agents: affected.map(({ agent }) => agent),
    inside,
    outside: subtract(total(0, bins), inside),
  };
}

/** Prefix sums of one agent's counts, which give the total of any period in constant time. */
class CumulativeCounts {
  readonly agent: string;
  readonly #hits: Counts;
  readonly #runs: Counts;
  readonly #all: Record<keyof Counts, Proportion>;

  constructor({ agent, hits, runs }: AgentSeries, earlier: Anomaly[]) {
    const own = earlier.filter(({ agents }) => agents.includes(agent));
    const running = (counts: number[]): number[] => {
      let total = 0;
      const isTaken = (bin: number) => own.some(({ start, end }) => bin >= start && bin < end);
      return [0, ...counts.map((count, bin) => (total += isTaken(bin) ? 0 : count))];
    };
    this.agent = agent;
    this.#hits = { stored: running(hits.stored), weighted: running(hits.weighted) };
    this.#runs = { stored: running(runs.stored), weighted: running(runs.weighted) };
    const bins = hits.stored.length;
    this.#all = { stored: this.countBetween("stored", 0, bins), weighted: this.countBetween("weighted", 0, bins) };
  }

  countBetween(kind: keyof Counts, start: number, end: number): Proportion {
    const between = (totals: number[]) => (totals[end] ?? 0) - (totals[start] ?? 0);
    return { hits: between(this.#hits[kind]), runs: between(this.#runs[kind]) };
  }

  hasHit(bin: number): boolean {
    return this.countBetween("stored", bin, bin + 1).hits > 0;
  }

  /**
   * A change in sampling can distort the stored rate, and a few runs with large weights the weighted rate, so both must
   * agree.
   */
  evidence(start: number, end: number): number {
    const weighted = this.countBetween("weighted", start, end);
    const rest = subtract(this.#all.weighted, weighted);
    if (!isLarge(rateOf(weighted), rateOf(rest))) return 0;
    const stored = this.countBetween("stored", start, end);
    const hitWeight = this.#all.weighted.hits / this.#all.stored.hits;
    return Math.min(
      compareProportions(stored, subtract(this.#all.stored, stored)),
      compareProportions(weighted, rest) / hitWeight,
    );
  }
}
