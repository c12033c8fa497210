import type { Finding } from "../runs/finding.ts";
import type { Step } from "../runs/step.ts";
import type { Label } from "./catalogue.ts";
import type { DetectorContext } from "./context/context.ts";

/** A finding as a detector states it. The catalogue fills in what is left out. */
export interface RawFinding<Name extends string = Label>
  extends Pick<Finding, "severity" | "message" | "evidence">,
    Partial<Pick<Finding, "basis" | "blame">> {
  label: Name;
  /** Where it began. */
  step: Step;
}

/** Pure, and linear in the size of the run whatever its text. */
export type Detector<Name extends string = Label> = (context: DetectorContext) => Iterable<RawFinding<Name>>;
