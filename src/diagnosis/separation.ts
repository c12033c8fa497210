/** Finds the slices that separate affected runs from healthy runs of the same agents at the same time. */
import { groupBy } from "../runs/group-by.ts";
import { type Proportion, subtract } from "../statistics/proportions.ts";
import { sum } from "../statistics/sums.ts";
import { factorOf, meansOf, proportionOf, stratifiedEvidence } from "./evidence.ts";
import { isHit, isMeasured, type Signal } from "./signals.ts";
import { countBySlice, has, partition, type Run, type Slice } from "./slices.ts";

export interface Separation {
  slice: Slice;
  /** Less what trying every value of the slice's dimension can find by chance. */
  evidence: number;
  inside: Run[];
  others: Run[];
}

/** From here on a slice cannot be ruled out, and from `CONFIRMED` on it is taken as a fact. */
export const POSSIBLE = 3;
export const CONFIRMED = 5.5;
/** A slice that leaves a part of the incident unexplained needs this much. */
const PARTIAL = 10;
const MAX_BLOCKS = 8;
const MIN_BLOCK = 40;
const MAX_TESTED = 30;

/** Returns the evidence for each slice that any hit is in. Runs are compared within blocks of one agent and time. */
export function evidenceBySlice(signal: Signal, runs: Run[]): Map<Slice, number> {
  const strata = new Map<Slice, [Proportion, Proportion][]>();
  const hitSlices = countBySlice(runs.filter((run) => isHit(signal, run)));
  for (const own of groupBy(runs, ({ agent }) => agent).values()) {
    const size = Math.ceil(own.length / Math.max(1, Math.min(MAX_BLOCKS, Math.floor(own.length / MIN_BLOCK))));
    for (let at = 0; at < own.length; at += size) {
      const block = own.slice(at, at + size);
      const all = proportionOf(signal, block);
      const hits = countBySlice(block.filter((run) => isHit(signal, run)));
      for (const [slice, count] of countBySlice(block)) {
        if (!hitSlices.has(slice)) continue;
        const group = { hits: hits.get(slice) ?? 0, runs: count };
        if (!strata.has(slice)) strata.set(slice, []);
        strata.get(slice)?.push([group, subtract(all, group)]);
      }
    }
  }
  const values = groupBy([...countBySlice(runs).keys()], ({ dimension }) => dimension);
  return new Map(
    [...strata].map(([slice, own]) => [
      slice,
      stratifiedEvidence(own) - Math.log(values.get(slice.dimension)?.length ?? 1),
    ]),
  );
}

/** Returns the candidates outside of which the runs are about as usual, with the best first. */
export function separations(
  signal: Signal,
  during: Run[],
  outside: Run[],
  isCandidate: (slice: Slice) => boolean,
): Separation[] {
  return [...evidenceBySlice(signal, during)]
    .filter(
      ([slice, evidence]) => evidence >= POSSIBLE && isCandidate(slice) && !recordsOutcome(signal, slice, outside),
    )
    .sort(([, a], [, b]) => b - a)
    .slice(0, MAX_TESTED)
    .flatMap(([slice, evidence]) => {
      const [inside, others] = partition(during, (run) => has(run, slice));
      const [usualInside, usualOthers] = partition(outside, (run) => has(run, slice));
      // Each side is compared with its own past, since a slice may always have been slower or less reliable.
      const excess = (runs: Run[], own: Run[]) => {
        const reference = own.length >= 20 ? own : outside;
        if (isMeasured(signal)) return factorOf(signal, runs, reference).factor - 1;
        const { now, usual } = meansOf(runs, reference, (run) => Number(isHit(signal, run)));
        return now - usual;
      };
      const [high, low] = [excess(inside, usualInside), excess(others, usualOthers)];
      const [explained, left] = [high * sum(inside, ({ weight }) => weight), low * sum(others, ({ weight }) => weight)];
      const isWhole = left <= explained / 5;
      return high > 0 && low <= high / 4 && (isWhole || evidence >= PARTIAL) ? { slice, evidence, inside, others } : [];
    });
}

/** An attribute whose runs failed even outside the incident is set because they fail. */
export function recordsOutcome(signal: Signal, slice: Slice, outside: Run[]): boolean {
  if (slice.role !== "attribute") return false;
  const own = outside.filter((run) => has(run, slice));
  return (
    own.length >= 2 && sum(own, (run) => run.failed || (!isMeasured(signal) && isHit(signal, run))) >= 0.8 * own.length
  );
}
