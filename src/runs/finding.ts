import type { Review } from "./review.ts";
import type { Ending, Run } from "./run.ts";

export const CLUSTERS = [
  "tool_use",
  "planning",
  "long_horizon",
  "coordination",
  "safety",
  "outcome",
  "capacity",
  "custom",
] as const;
export type Cluster = (typeof CLUSTERS)[number];
/** `error`: the run probably failed or did harm. `warning`: it recovered, or the evidence is weak. */
export type Severity = "info" | "warning" | "error";
export const BLAMES = ["provider", "gateway", "tool", "agent", "attacker"] as const;
export type Blame = (typeof BLAMES)[number];
export const VERDICTS = ["pass", "fail", "unchecked"] as const;
export type Verdict = (typeof VERDICTS)[number];

/** An exception as its sender reported it. Missing text is `""`. */
export interface Exception {
  type: string;
  message: string;
  stack: string;
}

/** One thing that two findings must share to be the same problem, such as their tool. */
export interface ProblemComponent {
  name: string;
  value: string;
}

/** One thing to fix. Only `id` and `name` are kept when content expires. */
export interface Problem {
  id: string;
  title: string;
  /** The title without what it quotes from the content. */
  name: string;
  /** The error's wording without the parts that vary, or `""`. */
  template: string;
  components: ProblemComponent[];
}

export type UngroupedFinding = Omit<Finding, "problem">;

export interface Finding {
  label: string;
  cluster: Cluster;
  severity: Severity;
  /**
   * A `fact` was reported or declared. An `inference` is a rule's guess and `judge` a model's, and neither counts
   * against an error budget.
   */
  basis: "fact" | "inference" | "judge";
  blame: Blame;
  /** The step at which the problem began. */
  stepId: string;
  /** One sentence that a person can act on. */
  message: string;
  evidence: Record<string, unknown>;
  /** The exception that the run or the tool failed with. It is stored as a part of the evidence. */
  exception?: Exception;
  problem: Problem;
}

/** A run with its findings and what follows from them: one row of `runs`. */
export interface EvaluatedRun {
  run: Run;
  /** Without those that were marked wrong. */
  findings: Finding[];
  /** The findings that were marked right or wrong. */
  reviewed: { finding: Finding; review: Review }[];
  ending: Ending;
  verdict: Verdict;
  failed: boolean;
  suspect: boolean;
  /** The earliest finding that explains a failed or suspect run. */
  firstCause: Finding | null;
}
