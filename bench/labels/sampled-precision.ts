/** Measures a label that the data sets have no truth for, from the verdicts on a sample of its findings. */
import { drawSample, type FindingId, keyOf } from "./sample.ts";
import type { Verdict } from "./verdicts.ts";

export interface SampledPrecision<Found> {
  right: number;
  /** How many of the sampled findings have a verdict. */
  sample: number;
  /** The sampled findings that have no verdict yet. */
  unread: Found[];
  /** The verdicts on findings that are no longer in the sample. */
  outdated: Verdict[];
}

export function sampledPrecision<Found extends FindingId>(
  label: string,
  findings: Found[],
  verdicts: Verdict[],
  tuningVerdicts: Verdict[],
): SampledPrecision<Found> {
  const hasLabel = (finding: FindingId): boolean => finding.label === label;
  const tunedOn = new Set(tuningVerdicts.filter(hasLabel).map(({ run }) => run));
  const drawn = drawSample(findings.filter((finding) => hasLabel(finding) && !tunedOn.has(finding.run)));
  const drawnKeys = new Set(drawn.map(keyOf));
  const own = verdicts.filter(hasLabel);
  const current = new Map(own.filter((one) => drawnKeys.has(keyOf(one))).map((one) => [keyOf(one), one.verdict]));
  return {
    right: [...current.values()].filter((verdict) => verdict === "right").length,
    sample: current.size,
    unread: drawn.filter((finding) => !current.has(keyOf(finding))),
    outdated: own.filter((one) => !drawnKeys.has(keyOf(one))),
  };
}
