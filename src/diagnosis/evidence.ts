/**
 * Compares groups of runs. Evidence is a log-likelihood ratio: where there is no real difference, a value of x is reached
 * with a probability below e^-x. Each agent is compared with itself, so a change in the mix of agents shows as nothing.
 */
import type { Range } from "../input/time.ts";
import { groupBy } from "../runs/group-by.ts";
import { type Proportion, rateOf } from "../statistics/proportions.ts";
import { sum } from "../statistics/sums.ts";
import { isHit, measure, type Signal } from "./signals.ts";
import type { Run } from "./slices.ts";

export const isDuring = ({ endedAt }: Run, { from, to }: Range): boolean => endedAt >= from && endedAt <= to;

export const proportionOf = (signal: Signal, runs: Run[]): Proportion => ({
  hits: sum(runs, (run) => isHit(signal, run)),
  runs: runs.length,
});

export const weightedRate = (runs: Run[], test: (run: Run) => boolean): number =>
  rateOf({ hits: sum(runs, (run) => (test(run) ? run.weight : 0)), runs: sum(runs, ({ weight }) => weight) });

const term = (seen: number, expected: number): number => (seen > 0 ? seen * Math.log(seen / expected) : 0);

/** The evidence that the first group of each stratum has the higher rate, or 0 if it does not. */
export function stratifiedEvidence(strata: Iterable<[group: Proportion, rest: Proportion]>): number {
  let [seen, expected, size, hits, runs] = [0, 0, 0, 0, 0];
  for (const [group, rest] of strata) {
    if (group.runs === 0 || rest.runs === 0 || group.hits + rest.hits === 0) continue;
    seen += group.hits;
    expected += (group.runs * (group.hits + rest.hits)) / (group.runs + rest.runs);
    size += group.runs;
    hits += group.hits + rest.hits;
    runs += group.runs + rest.runs;
  }
  if (seen <= expected + 1e-9) return 0;
  const misses = runs - hits - size;
  return (
    term(seen, expected) +
    term(hits - seen, hits - expected) +
    term(size - seen, size - expected) +
    term(misses + seen, misses + expected)
  );
}

/** The evidence that `test` holds more often for `group` than for `rest`. */
export function evidenceOf(group: Run[], rest: Run[], test: (run: Run) => boolean): number {
  const strata = new Map<number, [Proportion, Proportion]>();
  for (const [side, runs] of [group, rest].entries()) {
    for (const run of runs) {
      let stratum = strata.get(run.agentIndex);
      if (!stratum) {
        stratum = [
          { hits: 0, runs: 0 },
          { hits: 0, runs: 0 },
        ];
        strata.set(run.agentIndex, stratum);
      }
      const counts = stratum[side] as Proportion;
      counts.runs++;
      if (test(run)) counts.hits++;
    }
  }
  return stratifiedEvidence(strata.values());
}

/** The mean of `value` over `runs`, and the mean that the same mix of agents has in `reference`. */
export function meansOf(runs: Run[], reference: Run[], value: (run: Run) => number): { now: number; usual: number } {
  const mean = (own: Run[]) => sum(own, (run) => value(run) * run.weight) / sum(own, ({ weight }) => weight);
  const usual = new Map([...groupBy(reference, ({ agent }) => agent)].map(([agent, own]) => [agent, mean(own)]));
  const compared = runs.filter(({ agent }) => usual.has(agent));
  if (compared.length === 0) return { now: runs.length > 0 ? mean(runs) : 0, usual: 0 };
  const weight = sum(compared, (run) => run.weight);
  return { now: mean(compared), usual: sum(compared, (run) => (usual.get(run.agent) ?? 0) * run.weight) / weight };
}

/** How many times slower or costlier `runs` are than `reference`, and a bound that the true factor is probably above. */
export function factorOf(signal: Signal, runs: Run[], reference: Run[]): { factor: number; atLeast: number } {
  const value = (run: Run) => measure(signal, run) ?? 0;
  const { now, usual } = meansOf(runs, reference, value);
  if (usual === 0 || now === 0) return { factor: 1, atLeast: 1 };
  const relativeError = (own: Run[]) => {
    const mean = sum(own, (run) => value(run) * run.weight) / sum(own, ({ weight }) => weight);
    const squares = sum(own, (run) => ((value(run) - mean) * run.weight) ** 2);
    return Math.sqrt(squares) / sum(own, (run) => value(run) * run.weight);
  };
  const agents = new Set(runs.map(({ agent }) => agent));
  const error = Math.hypot(relativeError(runs), relativeError(reference.filter(({ agent }) => agents.has(agent))));
  return { factor: now / usual, atLeast: (now / usual) * Math.exp(-1.5 * error) };
}
