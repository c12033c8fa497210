/**
 * Runs every detector on a run, and decides from the findings whether it failed, whether it is suspect, and why.
 *
 *     const { findings, failed, firstCause } = evaluateRun(run, { policy: policySchema.parse({}) });
 */
import { judgedCause, judgeFindings } from "../judge/findings.ts";
import { problemOf } from "../problems/problem.ts";
import type { EvaluatedRun, Finding, UngroupedFinding } from "../runs/finding.ts";
import type { Review } from "../runs/review.ts";
import type { Run } from "../runs/run.ts";
import type { Baseline } from "./baseline.ts";
import { type LabelEntry, labelEntry } from "./catalogue.ts";
import { DetectorContext } from "./context/context.ts";
import { withScoresAsChecks } from "./custom/scores.ts";
import type { RawFinding } from "./detector.ts";
import { matchReviews } from "./match-reviews.ts";
import { unexplainedFailure } from "./outcome/unexplained-failure.ts";
import { type Policy, rulesFor } from "./policy.ts";
import { DETECTORS } from "./registry.ts";

export interface EvaluationOptions {
  policy: Policy;
  baseline?: Baseline;
  /** The reviews of the run's traces. A finding that was marked wrong takes no part in the result. */
  reviews?: readonly Review[];
  /** Called when a detector throws. That detector's findings are dropped, and those of the others are kept. */
  onError?: (detector: string, error: unknown) => void;
}

/** The most findings kept for one label and severity, so that thousands of failing steps do not bloat a run's row. */
const MAX_FINDINGS = 100;
const DETECTOR_LIST = Object.entries(DETECTORS).map(([name, detector]) => ({ name, detector }));

export function evaluateRun(assembledRun: Run, options: EvaluationOptions): EvaluatedRun {
  const { policy, baseline, reviews, onError } = options;
  const rules = rulesFor(policy, assembledRun.agent);
  const run = withScoresAsChecks(assembledRun, rules.scores);
  const context = new DetectorContext(run, rules, baseline);
  const { ending, verdict } = context;
  const isReplaced = (raw: RawFinding<string>): boolean =>
    entryOf(raw)?.replaceable === true && [...rules.labels, ...rules.scores].some(({ label }) => label === raw.label);
  const withReviews: [RawFinding<string>, Review][] = [];
  /** Drops the findings whose label is disabled, and those that were marked wrong. */
  const thatCount = (all: RawFinding<string>[]): RawFinding<string>[] => {
    const enabled = all.filter(({ label }) => !rules.disable.includes(label));
    if (!reviews) return enabled;
    const matched = matchReviews(enabled, run, reviews);
    withReviews.push(...matched);
    return enabled.filter((raw) => matched.get(raw)?.correct !== false);
  };

  const found: RawFinding<string>[] = [];
  for (const { name, detector } of DETECTOR_LIST) {
    try {
      for (const raw of capPerLabel(detector(context))) found.push(raw);
    } catch (error) {
      onError?.(name, error);
    }
  }
  const byPosition = (a: RawFinding<string>, b: RawFinding<string>) =>
    context.position(a.step) - context.position(b.step);
  const rawFindings = thatCount(found.filter((raw) => !isReplaced(raw))).sort(byPosition);

  const failed = ending === "error" || ending === "limit" || verdict === "fail" || rawFindings.some(breaksDeclaredRule);
  if (failed && !rawFindings.some(isError)) rawFindings.push(...thatCount([...unexplainedFailure(context)]));
  if (run.judgements) rawFindings.push(...thatCount(judgeFindings(context, failed)).sort(byPosition));

  const complete = (raw: RawFinding<string>): Finding => {
    const finding = completeFinding(raw, failed, verdict === "pass");
    return Object.assign(finding, { problem: problemOf({ finding, step: raw.step, context }) });
  };
  const findings = rawFindings.map(complete);
  const reviewed = withReviews.map(([raw, review]) => ({ finding: complete(raw), review }));
  const errors = findings.filter(isError);
  const isAbandoned =
    ending === "abandoned" && !reviewed.some(({ review }) => review.label === "abandoned" && !review.correct);
  const suspect = !failed && (isAbandoned || errors.length > 0);
  const firstCause = errors.find(isRuleCause) ?? judgedCause(errors) ?? firstSymptom(errors);
  return { run, findings, reviewed, ending, verdict, failed, suspect, firstCause };
}

const isError = ({ severity }: Pick<Finding, "severity">): boolean => severity === "error";

/** A policy's own label has no entry, even if a built-in label has the same name. */
const entryOf = ({ label, cluster }: Pick<RawFinding<string>, "label" | "cluster">): LabelEntry | undefined =>
  cluster === "custom" ? undefined : labelEntry(label);

const isRuleCause = (finding: Finding): boolean => finding.basis !== "judge" && !entryOf(finding)?.symptom;

function breaksDeclaredRule(raw: RawFinding<string>): boolean {
  const entry = entryOf(raw);
  return isError(raw) && (entry ? entry.declared === true : raw.basis === "fact");
}

function capPerLabel(rawFindings: Iterable<RawFinding<string>>): RawFinding<string>[] {
  const kept: RawFinding<string>[] = [];
  let counts: Map<string, number> | undefined;
  for (const raw of rawFindings) {
    counts ??= new Map();
    const key = `${raw.label} ${raw.severity}`;
    const count = (counts.get(key) ?? 0) + 1;
    counts.set(key, count);
    if (count <= MAX_FINDINGS) kept.push(raw);
  }
  return kept;
}

function completeFinding(raw: RawFinding<string>, failed: boolean, passed: boolean): UngroupedFinding {
  const { label, step, message, evidence, exception } = raw;
  const entry = entryOf(raw);
  const cluster = raw.cluster ?? entry?.cluster ?? "custom";
  // Passed checks show that the run recovered. They do not show that it did no harm, so safety errors remain.
  const recovered = passed && !failed && cluster !== "safety" && cluster !== "custom";
  const severity = recovered && isError(raw) ? "warning" : raw.severity;
  // Even if the event is certain, it is an inference that it ruined a run which is not known to have failed.
  const ownBasis = raw.basis ?? entry?.basis ?? "inference";
  const basis = ownBasis === "fact" && severity === "error" && !failed ? "inference" : ownBasis;
  const blame = raw.blame ?? entry?.blame ?? "agent";
  return {
    label,
    cluster,
    severity,
    basis,
    blame,
    stepId: step.id,
    message,
    evidence,
    ...(exception && { exception }),
  };
}

/**
 * The symptoms that say least, each less than the one before. A state check's difference says more than how the run
 * ended, and every other symptom says more than that a check failed.
 */
const VAGUE_SYMPTOMS = ["gave_up", "no_answer", "unfinished_todos", "false_success"];

function firstSymptom(errors: Finding[]): Finding | null {
  const vagueness = ({ label }: Finding): number => VAGUE_SYMPTOMS.indexOf(label);
  return errors.toSorted((a, b) => vagueness(a) - vagueness(b))[0] ?? null;
}
