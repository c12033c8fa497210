import type { Range } from "../input/time.ts";
import { sum } from "../statistics/sums.ts";
import { evidenceOf, isDuring } from "./evidence.ts";
import { countBySlice, has, type Run, type Slice } from "./slices.ts";

const MIN_GROWTH = 1.5;
const MIN_EVIDENCE = 12;
const MAIN_SHARE = 0.65;

/**
 * Finds the customer, user or other slice that accounts for the extra runs of the busier of two periods. Returns several
 * if they cannot be told apart, and none if traffic grew evenly, as it does in a peak.
 */
export function trafficSources(runs: Run[], busy: Range, calm: Range): Slice[] {
  const [many, few] = [busy, calm].map((period) => runs.filter((run) => isDuring(run, period))) as [Run[], Run[]];
  const [inBusy, inCalm] = [busy, calm].map((period) => (run: Run) => run.weight / (period.to - period.from + 1)) as [
    Weigh,
    Weigh,
  ];
  const [high, low] = [sum(many, inBusy), sum(few, inCalm)];
  if (high < MIN_GROWTH * low) return [];
  const [rates, usual] = [countBySlice(many, inBusy), countBySlice(few, inCalm)];
  const sources = [...rates]
    .filter(([{ role }]) => role === "attribute" || role === "user")
    .filter(([slice, rate]) => rate - (usual.get(slice) ?? 0) >= MAIN_SHARE * (high - low))
    .map(([slice, rate]) => ({ slice, rate, evidence: evidenceOf(many, few, (run) => has(run, slice)) }))
    .filter(({ evidence }) => evidence >= MIN_EVIDENCE)
    .sort((a, b) => b.evidence - a.evidence);
  const [best] = sources;
  // A user who sends nearly all of a customer's runs is reported as that customer, which is who can be called.
  const wider = sources.filter(({ slice, rate }) => slice.role === "attribute" && (best?.rate ?? 0) >= 0.8 * rate);
  const chosen = best?.slice.role === "user" && wider.length > 0 ? wider : sources;
  return chosen.filter(({ evidence }) => evidence > (chosen[0]?.evidence ?? 0) - 2).map(({ slice }) => slice);
}

type Weigh = (run: Run) => number;

/** The time just before a period, and at least as long. */
export function periodBefore({ from, to }: Range, runs: Run[]): Range {
  return { from: Math.max(runs[0]?.endedAt ?? 0, from - Math.max(to - from, 3_600_000)), to: from - 1 };
}
