import type { Range } from "../input/time.ts";
import type { Cause, RuledOut, Symptom } from "./cause.ts";
import type { Signal } from "./signals.ts";
import type { Slice } from "./slices.ts";
import type { Assessment } from "./timing.ts";

/** The range runs from the first affected run to the last. */
export interface Incident extends Range {
  onsetRange: Range;
  /** Null while it lasts. */
  recoveryRange: Range | null;
  isGradual: boolean;
  agents: string[];
  symptom: Symptom;
  /** Other symptoms that it had, from the worst. */
  otherSymptoms: Symptom[];
  cause: Cause | null;
  /** Without a cause: the candidates that the data can neither confirm nor tell apart. */
  candidates: Cause[];
  ruledOut: RuledOut[];
  /** Where the errors or the extra time arose, whether or not that is the cause. */
  component: Cause | null;
  /** What the affected runs have, and the slice that they are confined to. A change in volume has no signal. */
  signal: Signal | undefined;
  slice: Slice | undefined;
  /** The share of the exposed runs that had the signal, and the usual share. */
  rate: { now: number; usual: number } | null;
  /** False if no healthy time came before it, so that it may have begun earlier. */
  hasBaseline: boolean;
  /** Latency, cost or volume, as a multiple of the usual. */
  factor: number | null;
  assessments: Assessment[];
  /** How many runs it affected, as estimated from the sample. */
  size: number;
}
