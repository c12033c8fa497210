/**
 * Runs every detector and draws the conclusions.
 *
 *     const { findings, failed, firstCause } = judge(run, { policy: policySchema.parse({}) });
 */
import type { EvaluatedRun, Finding } from "../runs/finding.ts";
import type { Run } from "../runs/run.ts";
import type { Baseline } from "./baseline.ts";
import { labelEntry } from "./catalogue.ts";
import { DetectorContext } from "./context/context.ts";
import { withScoresGraded } from "./custom/scores.ts";
import type { RawFinding } from "./detector.ts";
import { unexplainedFailure } from "./outcome/unexplained-failure.ts";
import { type Policy, rulesFor } from "./policy.ts";
import { DETECTORS } from "./registry.ts";

export interface EvaluationOptions {
  policy: Policy;
  baseline?: Baseline;
  /** Told of a detector that threw. It loses its own findings, and the others stand. */
  onError?: (detector: string, error: unknown) => void;
}

/** Of one label and severity, so that a run of thousands of failing steps stays a readable row. */
const MAX_FINDINGS = 100;
const LISTED = Object.entries(DETECTORS).map(([name, detector]) => ({ name, detector }));

export function evaluateRun(assembled: Run, { policy, baseline, onError }: EvaluationOptions): EvaluatedRun {
  const rules = rulesFor(policy, assembled.agent);
  const run = withScoresGraded(assembled, rules.scores);
  const context = new DetectorContext(run, rules, baseline);
  const { ending, verdict } = context;
  const isOn = ({ label }: RawFinding<string>): boolean => !rules.disable.includes(label);

  const found: RawFinding<string>[] = [];
  for (const { name, detector } of LISTED) {
    try {
      for (const sighting of capped(detector(context))) found.push(sighting);
    } catch (error) {
      onError?.(name, error);
    }
  }
  const sightings = found.filter(isOn).sort((a, b) => context.position(a.step) - context.position(b.step));

  const failed = ending === "error" || ending === "limit" || verdict === "fail" || sightings.some(breaksRule);
  if (failed && !sightings.some(isError)) sightings.push(...[...unexplainedFailure(context)].filter(isOn));

  const findings = sightings.map((sighting) => findingOf(sighting, failed, verdict === "pass"));
  const errors = findings.filter(isError);
  const suspect = !failed && (ending === "abandoned" || errors.length > 0);
  const firstCause = errors.find(({ label }) => !labelEntry(label)?.symptom) ?? firstSymptom(errors);
  return { run, findings, ending, verdict, failed, suspect, firstCause };
}

const isError = ({ severity }: Pick<Finding, "severity">): boolean => severity === "error";

function breaksRule(sighting: RawFinding<string>): boolean {
  const entry = labelEntry(sighting.label);
  return isError(sighting) && (entry ? entry.declared === true : sighting.basis === "fact");
}

function capped(sightings: Iterable<RawFinding<string>>): RawFinding<string>[] {
  const kept: RawFinding<string>[] = [];
  const counts = new Map<string, number>();
  for (const sighting of sightings) {
    const key = `${sighting.label} ${sighting.severity}`;
    const count = (counts.get(key) ?? 0) + 1;
    counts.set(key, count);
    if (count <= MAX_FINDINGS) kept.push(sighting);
  }
  return kept;
}

function findingOf(sighting: RawFinding<string>, failed: boolean, passed: boolean): Finding {
  const { label, step, message, evidence } = sighting;
  const entry = labelEntry(label);
  const cluster = entry?.cluster ?? "custom";
  // Checks that passed show that the run recovered, though not that it did no harm.
  const cleared = passed && !failed && cluster !== "safety" && cluster !== "custom";
  const severity = cleared && isError(sighting) ? "warning" : sighting.severity;
  // However certain the event, that it sank a run which is not known to have failed is a guess.
  const basis = severity === "error" && !failed ? "inference" : (sighting.basis ?? entry?.basis ?? "inference");
  const blame = sighting.blame ?? entry?.blame ?? "agent";
  return { label, cluster, severity, basis, blame, stepId: step.id, message, evidence };
}

/** Any other symptom says more than that a check failed. */
function firstSymptom(errors: Finding[]): Finding | null {
  return errors.find(({ label }) => label !== "false_success") ?? errors[0] ?? null;
}
