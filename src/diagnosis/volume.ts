/** The two incidents that no single run shows: an agent's traffic stops, or one sender's traffic multiplies the bill. */
import type { Range } from "../input/time.ts";
import { compareProportions } from "../statistics/proportions.ts";
import { sum } from "../statistics/sums.ts";
import type { Dataset, Run, Slice } from "./slices.ts";
import { MINUTE_MS, type Traffic } from "./traffic.ts";

export interface VolumeChange extends Range {
  isOver: boolean;
  /** Runs or dollars in the period, as a multiple of the usual amount. */
  factor: number;
}

const MIN_HISTORY_MS = 60 * MINUTE_MS;
const MIN_EVIDENCE = 12;
/** The share of its runs that an agent may keep and still be silent: while others carry on, and if they fall too. */
const SHARE_ALONE = 0.35;
const SHARE_TOGETHER = 0.05;

/** The consecutive intervals with the largest total, as the index of the first and the index after the last. */
function bestStretch(gains: number[]): [start: number, end: number] {
  let [total, start, best] = [0, 0, { total: 0, start: 0, end: 0 }];
  for (const [at, gain] of gains.entries()) {
    total += gain;
    if (total > best.total) best = { total, start, end: at + 1 };
    if (total <= 0) [total, start] = [0, at + 1];
  }
  return [best.start, best.end];
}

const totalOf = (counts: number[], start: number, end: number): number => sum(counts.slice(start, end), Number);
const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? 0;

/** Finds the sudden falls in the traffic of agents that had been running steadily. */
export function silences(
  { volumes, from, to, stepMs }: Traffic,
  shortestMs: number,
): (VolumeChange & { agent: string })[] {
  const all = (volumes[0]?.counts ?? []).map((_, bin) => sum(volumes, ({ counts }) => counts[bin] ?? 0));
  const hour = Math.ceil(MIN_HISTORY_MS / stepMs);
  return volumes.flatMap(({ agent, counts }) => {
    const first = counts.findIndex(Boolean);
    const mean =
      totalOf(counts, first, counts.findLastIndex(Boolean) + 1) / (counts.findLastIndex(Boolean) + 1 - first);
    const others = all.map((count, bin) => count - (counts[bin] as number));
    const found: (VolumeChange & { agent: string })[] = [];
    // The first share finds a fall by day, and the second a full stop even at night.
    for (const share of [0.4, 0.15]) {
      const gains = counts.map((count, bin) => (bin < first + hour ? -Infinity : share * mean - count));
      for (let round = 0; round < 4; round++) {
        const [start, end] = bestStretch(gains);
        gains.fill(-Infinity, start, end);
        const range = { from: from + start * stepMs, to: Math.min(to, from + end * stepMs) };
        if (range.to - range.from < shortestMs || found.some((other) => other.from < range.to && range.from < other.to))
          continue;
        const factor = fallOf(counts, others, { first, start, end, hour });
        if (factor === undefined) continue;
        const after = counts.length - end;
        const isOver =
          after * mean >= 5 && totalOf(counts, end, counts.length) >= Math.max(3, SHARE_ALONE * after * mean);
        found.push({ agent, ...range, to: isOver ? range.to : to, isOver, factor });
      }
    }
    return found;
  });
}

function fallOf(
  counts: number[],
  others: number[],
  bins: Record<"first" | "start" | "end" | "hour", number>,
): number | undefined {
  const { first, start, end, hour } = bins;
  const [length, history] = [end - start, start - first];
  const rate = (own: number[], from: number, to: number) => totalOf(own, from, to) / (to - from);
  // The end of a peak is no fall, so the usual rate is at most the median of the whole history.
  const block = Math.max(1, Math.floor(history / 5));
  const usualOf = (own: number[]) =>
    Math.min(
      rate(own, start - hour, start),
      median([0, 1, 2, 3, 4].map((at) => rate(own, first + at * block, first + (at + 1) * block))),
    );
  const [usual, seen] = [usualOf(counts), totalOf(counts, start, end)];
  const factor = seen / length / usual;
  const othersFactor = usualOf(others) > 0 ? Math.min(1, rate(others, start, end) / usualOf(others)) : 0;
  if (!(factor <= Math.max(SHARE_TOGETHER, SHARE_ALONE * othersFactor))) return undefined;

  const expected = usual * history;
  const fine = 1e6;
  const evidence = compareProportions({ hits: expected, runs: fine * history }, { hits: seen, runs: fine * length });
  // An agent that runs in batches or in office hours has had such pauses before.
  const pause = Math.min(length, Math.ceil(history / 2));
  const starts = Array.from({ length: history - pause + 1 }, (_, at) => first + at);
  const hasPaused = starts.some((at) => rate(counts, at, at + pause) <= 1.5 * factor * usual);
  return evidence >= MIN_EVIDENCE && !hasPaused ? factor : undefined;
}

const SURGE_BINS = 240;
const MIN_SURGE_MS = 15 * MINUTE_MS;
const MIN_SURGE_RUNS = 30;
const TOTAL_FACTOR = 1.6;
const OWN_FACTOR = 8;

/** Finds the periods in which one user, or one slice that was small before, raised the total cost by most of itself. */
export function surges({ from, to }: Range, { runs, slices }: Dataset): VolumeChange[] {
  const step = (to - from + 1) / SURGE_BINS;
  const costsOf = (own: Run[]) => {
    const costs = new Array<number>(SURGE_BINS).fill(0);
    // Retries of a failure are not demand.
    for (const run of own)
      if (!run.failed) (costs[Math.floor((run.endedAt - from) / step)] as number) += (run.costUsd ?? 0) * run.weight;
    return costs;
  };
  const all = costsOf(runs);
  const first = all.findIndex(Boolean);
  const mean = totalOf(all, first, SURGE_BINS) / (SURGE_BINS - first);
  const early = runs[Math.floor(runs.length / 4)]?.endedAt ?? 0;
  // A new customer or a new host brings traffic of its own, and that is growth.
  const isCandidate = ({ role, runs: own }: Slice) =>
    own.length >= MIN_SURGE_RUNS && (role === "user" || (role === "attribute" && (own[0] as Run).endedAt <= early));

  const found: VolumeChange[] = [];
  for (const slice of slices.filter(isCandidate)) {
    const own = costsOf(slice.runs);
    const [start, end] = bestStretch(
      own.map((cost, bin) => cost - 0.4 * Math.max((all[bin] as number) - cost, mean / 2)),
    );
    const range = { from: Math.round(from + start * step), to: Math.round(from + end * step) };
    const since = Math.max(first, start - Math.max(end - start, Math.ceil(MIN_HISTORY_MS / step)));
    const count = (own: Run[], from: number, to: number) => sum(own, ({ endedAt }) => endedAt >= from && endedAt < to);
    if (range.to - range.from < MIN_SURGE_MS || found.some((other) => other.from < range.to && range.from < other.to))
      continue;
    const growth = (costs: number[]) =>
      totalOf(costs, start, end) / (end - start) / (totalOf(costs, since, start) / (start - since));
    const [during, before] = [
      count(slice.runs, range.from, range.to),
      count(slice.runs, from + since * step, range.from),
    ];
    const isBusier = during >= MIN_SURGE_RUNS && during / (end - start) >= (OWN_FACTOR * before) / (start - since);
    const others = all.map((cost, bin) => cost - (own[bin] as number));
    const isAlone = growth(others) < TOTAL_FACTOR && count(runs, from + since * step, range.from) >= MIN_SURGE_RUNS;
    if (isBusier && isAlone && growth(all) >= TOTAL_FACTOR)
      found.push({
        ...range,
        to: Math.min(range.to, to),
        isOver: (SURGE_BINS - end) * step >= MIN_SURGE_MS,
        factor: growth(all),
      });
  }
  return found;
}
