/** A change is a slice that appears in an agent's traffic, for the first time or after an absence, as in a rollback. */
import { groupBy } from "../runs/group-by.ts";
import { countBySlice, type Dataset, has, type Run, type Slice } from "./slices.ts";

export interface Change {
  agent: string;
  slice: Slice;
  /** The value that the agent's runs had just before. */
  previous: string;
  /** Its runs, up to its next absence. */
  runs: Run[];
}

/** How unlikely it must be, as a log-likelihood, that a slice was only missed: before it appeared, and in between. */
const NEW_EVIDENCE = 7;
const ABSENCE_EVIDENCE = 14;
const MIN_RUNS = 3;

/** Returns the changes of versions and attributes, in time order. */
export function changesOf({ runs }: Dataset): Change[] {
  const changes: Change[] = [];
  for (const [agent, own] of groupBy(runs, (run) => run.agent)) {
    const slices = [...countBySlice(own)]
      .filter(
        ([{ role, kind }, count]) =>
          (role === "version" || role === "attribute") && (count >= MIN_RUNS || kind === "release"),
      )
      .map(([slice]) => slice);
    for (const [dimension, values] of groupBy(slices, (slice) => slice.dimension)) {
      // A run that failed at once has no answering model, and that is not a model's absence. A new attribute is new.
      const isVersion = values[0]?.role === "version";
      const known = own.filter(
        (run) => !run.isRetry && (!isVersion || run.slices.some((each) => each.dimension === dimension)),
      );
      const places = new Map(values.map((slice) => [slice, [] as number[]]));
      for (const [at, run] of known.entries()) for (const slice of run.slices) places.get(slice)?.push(at);
      for (const [slice, at] of places) {
        for (const spell of spellsOf(at, known.length)) {
          const before = known[(spell[0] as number) - 1]?.slices.find((each) => each.dimension === dimension);
          changes.push({
            agent,
            slice,
            previous: before?.subject ?? "",
            runs: spell.map((place) => known[place] as Run),
          });
        }
      }
    }
  }
  return changes.sort((a, b) => firstSeen(a) - firstSeen(b));
}

/** Splits a slice's places at its long absences, and returns the parts that follow one. */
function spellsOf(places: number[], runs: number): number[][] {
  const evidence = (gap: number, own: number[], end = own.at(-1) as number) =>
    -gap * Math.log(1 - own.length / (end - (own[0] as number) + 3));
  const spells: number[][] = [];
  for (const [index, place] of places.entries()) {
    const gap = place - (places[index - 1] ?? -1) - 1;
    // A slice that was rare before it became common was never absent.
    const isAbsence = (own: number[]) => evidence(gap, own) >= ABSENCE_EVIDENCE;
    if (index === 0 || (gap >= 10 && isAbsence(places) && isAbsence(spells.at(-1) ?? []))) spells.push([]);
    spells.at(-1)?.push(place);
  }
  return spells.filter((spell, index) => {
    const first = spell[0] as number;
    return index > 0 || (first >= 5 && evidence(first, spell, spell.length < 10 ? runs : undefined) >= NEW_EVIDENCE);
  });
}

const startOf = (run: Run | undefined): number => (run?.endedAt ?? 0) - (run?.durationMs ?? 0);
export const firstSeen = ({ runs }: Change): number => startOf(runs[0]);
export const lastSeen = ({ runs }: Change): number => startOf(runs.at(-1));

/** Whether a run has the slice during one of these changes, and not in an earlier or later spell of it. */
export const isUnder = (run: Run, changes: Change[]): boolean =>
  changes.some(
    ({ agent, slice, runs }) =>
      agent === run.agent &&
      run.index >= (runs[0] as Run).index &&
      run.index <= (runs.at(-1) as Run).index &&
      has(run, slice),
  );
