import type { Finding } from "../runs/finding.ts";
import type { Step } from "../runs/step.ts";
import type { Label } from "./catalogue.ts";
import type { DetectorContext } from "./context/context.ts";

/** A finding as a detector reports it. The catalogue supplies the cluster, and the default basis and blame. */
export interface RawFinding<Name extends string = Label>
  extends Pick<Finding, "severity" | "message" | "evidence" | "exception">,
    Partial<Pick<Finding, "basis" | "blame" | "cluster">> {
  label: Name;
  /** The step where the problem began. */
  step: Step;
}

/** A detector must be a pure function, and its time must be linear in the size of the run for any text. */
export type Detector<Name extends string = Label> = (context: DetectorContext) => Iterable<RawFinding<Name>>;
