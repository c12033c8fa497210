/** Fits the start and the end of an incident to the runs that were exposed to it. */
import type { Range } from "../input/time.ts";
import { groupBy } from "../runs/group-by.ts";
import { sum } from "../statistics/sums.ts";
import { isDuring } from "./evidence.ts";
import { isHit, type Signal } from "./signals.ts";
import { partition, type Run } from "./slices.ts";
import { MINUTE_MS } from "./traffic.ts";

/** The range runs from the first affected run to the last. */
export interface Period extends Range {
  /** The times that fit nearly as well. There is a recovery only if enough healthy runs follow. */
  onsetRange: Range;
  recoveryRange: Range | null;
  /** The incident grew over time, instead of starting at full strength. */
  isGradual: boolean;
  /** The log-likelihood of an incident at a time that nothing predicts. A change must do better to be its cause. */
  likelihood: number;
}

/** A difference in log-likelihood. A time is plausible if it is at most about 50 times less likely than the best. */
const PLAUSIBLE_MARGIN = 4;
/** Reporting a recovery too early is the worse mistake, so a recovery needs odds of about 1,000 to 1. */
const RECOVERY_EVIDENCE = 7;
/** What a gradual start must gain over a sudden one, since it has one more parameter. */
const RAMP_EVIDENCE = 3;
const MIN_PAUSE_MS = 20 * MINUTE_MS;

function levelCounts({ levels, hitLevel }: Signal, runs: Run[]): number[] {
  const counts = new Array<number>(hitLevel === 1 ? 2 : hitLevel + 2).fill(0);
  for (const { index } of runs) (counts[levels[index] as number] as number)++;
  return counts;
}

/**
 * The log-likelihood that is gained by giving `affected` and `others` each their own shares of the levels. Each agent is
 * fitted alone, or a change that reached only the least reliable agents would seem to predict their everyday failures.
 */
export function likelihoodOf(signal: Signal, affected: Run[], others: Run[]): number {
  const fit = (counts: number[]) => {
    const total = sum(counts, Number);
    return sum(counts, (count) => (count > 0 ? count * Math.log(count / total) : 0));
  };
  const othersOf = groupBy(others, ({ agentIndex }) => agentIndex);
  return sum([...groupBy(affected, ({ agentIndex }) => agentIndex)], ([agent, own]) => {
    const [a, b] = [levelCounts(signal, own), levelCounts(signal, othersOf.get(agent) ?? [])];
    return fit(a) + fit(b) - fit(a.map((count, level) => count + (b[level] as number)));
  });
}

/** For each run, the logarithm of how much likelier its level is inside the period than outside it. */
function gainsOf(signal: Signal, runs: Run[], period: Range): number[] {
  const [high, low] = partition(runs, (run) => isDuring(run, period)).map((own) => {
    const counts = levelCounts(signal, own);
    return counts.map((count) => (count + 0.5) / (own.length + counts.length / 2));
  }) as [number[], number[]];
  const gains = high.map((share, level) => Math.log(share / (low[level] as number)));
  return runs.map(({ index }) => gains[signal.levels[index] as number] as number);
}

/** `runs` are in time order, and at least one of those in `rough` is a hit. */
export function fitPeriod(signal: Signal, runs: Run[], rough: Range): Period {
  const timeAt = (at: number) => (runs[Math.max(0, Math.min(at, runs.length - 1))] as Run).endedAt;
  let period = rough;
  let [start, end, gains, totals] = [0, 0, [0], [0]];
  let [earliest, latest] = [0, runs.length];
  const totalAt = (at: number) => totals[at] as number;
  const places = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, at) => from + at);

  for (let round = 0; round < 3; round++) {
    gains = gainsOf(signal, runs, period);
    let total = 0;
    totals = [0, ...gains.map((gain) => (total += gain))];
    const hits = places(0, runs.length - 1).filter(
      (at) => isDuring(runs[at] as Run, period) && isHit(signal, runs[at] as Run),
    );
    const middle = hits[hits.length >> 1] ?? start;
    start = places(earliest, middle).reduce((best, at) => (totalAt(at) <= totalAt(best) ? at : best));
    end = places(middle + 1, latest).reduce((best, at) => (totalAt(at) > totalAt(best) ? at : best));
    const pause = round === 1 && pauseIn(totals, start, end, timeAt);
    if (pause && middle < pause.start) end = latest = pause.start;
    else if (pause && middle >= pause.end) start = earliest = pause.end;
    period = { from: timeAt(start), to: timeAt(end - 1) };
  }

  // A change at a place happened after the run before it, and no later than the run at that place.
  const [starts, ends] = [places(earliest, end - 1), places(start + 1, latest)];
  const [lossAtStart, lossAtEnd] = [
    (at: number) => totalAt(at) - totalAt(start),
    (at: number) => totalAt(end) - totalAt(at),
  ];
  const span = (at: number[]): Range => ({ from: timeAt((at[0] as number) - 1), to: timeAt(at.at(-1) as number) });
  const length = timeAt(runs.length) - timeAt(0) + 1;
  const average = (all: number[], loss: (at: number) => number) =>
    sum(all, (at) => (Math.exp(-loss(at)) * Math.max(1, timeAt(at) - timeAt(at - 1))) / length);
  const isOver = latest < runs.length || lossAtEnd(runs.length) >= RECOVERY_EVIDENCE;
  const chanceOfEnd = (average(ends, lossAtEnd) + Math.exp(-lossAtEnd(latest))) / 2;
  const sudden: Period = {
    ...period,
    onsetRange: span(starts.filter((at) => lossAtStart(at) < PLAUSIBLE_MARGIN)),
    recoveryRange: isOver ? span(ends.filter((at) => lossAtEnd(at) < PLAUSIBLE_MARGIN)) : null,
    isGradual: false,
    likelihood:
      likelihoodOf(signal, runs.slice(start, end), [...runs.slice(0, start), ...runs.slice(end)]) +
      Math.log(average(starts, lossAtStart) * chanceOfEnd),
  };

  const ramp = fitRamp(signal, runs.slice(earliest, end), period);
  if (!ramp) return sudden;
  const first = runs.find((run) => run.endedAt >= ramp.from && isHit(signal, run))?.endedAt ?? period.from;
  const onsetRange = { from: Math.min(ramp.onsetRange.from, first), to: Math.max(ramp.onsetRange.to, first) };
  return { ...sudden, from: first, onsetRange, isGradual: true, likelihood: sudden.likelihood + ramp.gain };
}

/** Finds a long healthy stretch inside a period, which makes it two incidents. */
function pauseIn(totals: number[], start: number, end: number, timeAt: (at: number) => number) {
  let [peak, best] = [start, { start, end: start, loss: 0 }];
  for (let at = start; at <= end; at++) {
    if ((totals[at] as number) > (totals[peak] as number)) peak = at;
    const loss = (totals[peak] as number) - (totals[at] as number);
    if (loss > best.loss) best = { start: peak, end: at, loss };
  }
  const isLong = timeAt(best.end) - timeAt(best.start) >= Math.max(MIN_PAUSE_MS, (timeAt(end - 1) - timeAt(start)) / 5);
  return isLong && best.loss >= RECOVERY_EVIDENCE + Math.log(end - start) ? best : undefined;
}

const RAMP_BINS = 80;
const RAMP_STARTS = 24;

/** Tries shares of affected runs that rise in a straight line and then stay level. `runs` end with the period. */
function fitRamp(
  signal: Signal,
  runs: Run[],
  period: Range,
): { from: number; onsetRange: Range; gain: number } | undefined {
  const length = period.to - period.from;
  const origin = Math.max(runs[0]?.endedAt ?? 0, period.from - 1.5 * length);
  const step = (period.to - origin + 1) / RAMP_BINS;
  const [recent, older] = partition(runs, ({ endedAt }) => endedAt >= origin);
  const bins = Array.from({ length: RAMP_BINS }, (): Run[] => []);
  for (const run of recent) bins[Math.floor((run.endedAt - origin) / step)]?.push(run);
  const counts = bins.map((own) => levelCounts(signal, own));
  const olderCounts = levelCounts(signal, older);

  /** The levels in a bin are a mix of the usual ones and those at full strength, which are found by least squares. */
  function likelihoodWith(strengthAt: (bin: number) => number): number {
    const rows = [{ strength: 0, own: olderCounts }, ...counts.map((own, bin) => ({ strength: strengthAt(bin), own }))];
    const sized = rows.map((row) => ({ ...row, size: sum(row.own, Number) }));
    const calm = sized.filter(({ strength }) => strength === 0);
    const calmSize = sum(calm, ({ size }) => size) + olderCounts.length / 2;
    const squares = sum(sized, ({ strength, size }) => strength ** 2 * size);
    const shares = olderCounts.map((_, level) => {
      const low = (sum(calm, ({ own }) => own[level] as number) + 0.5) / calmSize;
      const rise =
        sum(sized, ({ strength, own, size }) => strength * ((own[level] as number) - low * size)) / (squares || 1);
      return { low, high: Math.max(1e-4, low + rise) };
    });
    const total = sum(shares, ({ high }) => high);
    return sum(sized, ({ strength, own }) =>
      sum(shares, ({ low, high }, level) => (own[level] as number) * Math.log(low + strength * (high / total - low))),
    );
  }

  const [inside, outside] = partition(runs, (run) => isDuring(run, period));
  const sudden = sum([inside, outside], (own) =>
    sum(levelCounts(signal, own), (count) => (count > 0 ? count * Math.log(count / own.length) : 0)),
  );
  const lastStart = (period.from + length / 4 - origin) / step;
  const fits = Array.from({ length: RAMP_STARTS }, (_, at) => {
    const first = (at * lastStart) / RAMP_STARTS;
    const withRise = (share: number) =>
      likelihoodWith((bin) => Math.max(0, Math.min(1, (bin + 0.5 - first) / (share * (RAMP_BINS - first)))));
    return { from: origin + first * step, gain: Math.max(...[0.3, 0.65, 1].map(withRise)) - sudden };
  });
  const best = fits.reduce((a, b) => (b.gain >= a.gain ? b : a));
  if (!(best.gain >= RAMP_EVIDENCE)) return undefined;
  const plausible = fits.filter(({ gain }) => gain > best.gain - PLAUSIBLE_MARGIN / 2);
  return {
    ...best,
    onsetRange: { from: Math.round(plausible[0]?.from ?? 0), to: Math.round(plausible.at(-1)?.from ?? 0) },
  };
}
