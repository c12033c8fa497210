/** Draws the findings of a label that are to be read. */
import { shortHash } from "../../src/runs/hash.ts";

export const SAMPLE_SIZE = 30;
const SEED = 1;

/** Identifies a finding in the public runs without quoting them. */
export interface FindingId {
  set: string;
  run: string;
  label: string;
  step: string;
}

export const keyOf = ({ set, run, label, step }: FindingId): string => [set, run, label, step].join(",");

const rankOf = (...parts: string[]): string => shortHash([SEED, ...parts].join(" "), 16);

/**
 * Takes one finding from a run, and takes from the sets in turn, so that neither a long run nor a large set fills the
 * sample. The order comes from hashes of the ids, so a change to a detector replaces only the findings that it affects,
 * and the other verdicts stay valid.
 */
export function drawSample<Found extends FindingId>(findings: Found[], size = SAMPLE_SIZE): Found[] {
  const ranked = findings
    .map((finding) => ({ finding, rank: rankOf(finding.label, finding.run) + rankOf(finding.run, finding.step) }))
    .sort((a, b) => (a.rank < b.rank ? -1 : 1));
  const runsBySet = new Map<string, Set<string>>();
  const candidates: { finding: Found; turn: number }[] = [];
  for (const { finding } of ranked) {
    const runs = runsBySet.get(finding.set) ?? new Set();
    if (runs.has(finding.run)) continue;
    candidates.push({ finding, turn: runs.size });
    runsBySet.set(finding.set, runs.add(finding.run));
  }
  return candidates
    .sort((a, b) => a.turn - b.turn)
    .slice(0, size)
    .map(({ finding }) => finding);
}
