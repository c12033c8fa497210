/**
 * A scan for stretches of time in which a signal is more common than in the rest. Each agent is compared with
 * itself, so a change in the mix of agents is no incident.
 */
import { compareProportions, less, type Proportion, rateOf } from "../statistics/proportions.ts";
import { sum } from "../statistics/sums.ts";
import type { Counts, Track } from "./series.ts";

export interface Episode {
  signal: string;
  /** Its first interval, and the one after its last. */
  start: number;
  end: number;
  agents: string[];
  strength: number;
  /** Of those agents' stored runs. */
  inside: Proportion;
  outside: Proportion;
}

/** What luck gives a single agent too often to count. */
const AGENT_FLOOR = 2.5;
/** Added to the logarithm of how many stretches and signals are tried. `bench/reports.ts` shows its effect. */
const MARGIN = 5;
const LEAST_HITS = 4;
const MOST_PER_SIGNAL = 4;

/** In heavy traffic any drift is significant, so a rise must also be large. */
const isLarge = (rate: number, usual: number): boolean =>
  rate - usual >= 0.15 || (rate >= 2 * usual && rate - usual >= 0.005);

export function findEpisodes(signals: Map<string, Track[]>): Episode[] {
  const tried = [...signals].filter(([, tracks]) => sum(tracks, ({ hits }) => sum(hits.stored, Number)) >= LEAST_HITS);
  const needed = Math.log(sum(tried, ([, tracks]) => sum(tracks, ({ hits }) => hits.stored.length))) + MARGIN;
  return tried.flatMap(([signal, tracks]) => {
    const found: Episode[] = [];
    while (found.length < MOST_PER_SIGNAL) {
      const episode = strongest(signal, tracks, found);
      if (!episode || episode.strength < needed) break;
      found.push(episode);
    }
    return found;
  });
}

/** What `earlier` episodes hold is left out, so that one incident does not hide the next. */
function strongest(signal: string, tracks: Track[], earlier: Episode[]): Episode | undefined {
  const ledgers = tracks.map((track) => new Ledger(track, earlier));
  const bins = tracks[0]?.hits.stored.length ?? 0;
  const edges = Array.from({ length: bins }, (_, bin) => bin).filter((bin) => ledgers.some((each) => each.hasHit(bin)));
  let best = { start: 0, end: 0, strength: AGENT_FLOOR };
  for (const [index, start] of edges.entries()) {
    for (const last of edges.slice(index)) {
      let strength = AGENT_FLOOR;
      for (const ledger of ledgers) strength += Math.max(0, ledger.evidence(start, last + 1) - AGENT_FLOOR);
      if (strength > best.strength) best = { start, end: last + 1, strength };
    }
  }

  const struck = ledgers.filter((ledger) => ledger.evidence(best.start, best.end) > AGENT_FLOOR);
  const total = (start: number, end: number): Proportion => ({
    hits: sum(struck, (ledger) => ledger.tally("stored", start, end).hits),
    runs: sum(struck, (ledger) => ledger.tally("stored", start, end).runs),
  });
  const inside = total(best.start, best.end);
  if (inside.hits < LEAST_HITS) return undefined;
  return { signal, ...best, agents: struck.map(({ agent }) => agent), inside, outside: less(total(0, bins), inside) };
}

/** One agent's running totals. */
class Ledger {
  readonly agent: string;
  readonly #hits: Counts;
  readonly #runs: Counts;
  readonly #all: Record<keyof Counts, Proportion>;

  constructor({ agent, hits, runs }: Track, earlier: Episode[]) {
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
    this.#all = { stored: this.tally("stored", 0, bins), weighted: this.tally("weighted", 0, bins) };
  }

  tally(kind: keyof Counts, start: number, end: number): Proportion {
    const between = (totals: number[]) => (totals[end] ?? 0) - (totals[start] ?? 0);
    return { hits: between(this.#hits[kind]), runs: between(this.#runs[kind]) };
  }

  hasHit(bin: number): boolean {
    return this.tally("stored", bin, bin + 1).hits > 0;
  }

  /** A change of sampling moves the stored rate, and a few heavy runs the weighted one, so both must agree. */
  evidence(start: number, end: number): number {
    const weighted = this.tally("weighted", start, end);
    const rest = less(this.#all.weighted, weighted);
    if (!isLarge(rateOf(weighted), rateOf(rest))) return 0;
    const stored = this.tally("stored", start, end);
    const hitWeight = this.#all.weighted.hits / this.#all.stored.hits;
    return Math.min(
      compareProportions(stored, less(this.#all.stored, stored)),
      compareProportions(weighted, rest) / hitWeight,
    );
  }
}
