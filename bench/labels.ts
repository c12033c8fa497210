/**
 * Scores the labels on public agent runs, and times the detectors. It needs no database.
 *
 *     npx tsx bench/labels.ts FOLDER
 *     npx tsx bench/labels.ts FOLDER --judge CONFIG [--runs COUNT] [--yes]    scores the judge in their place
 */

import { parseArgs } from "node:util";
import { wholeNumber } from "../cli/flag-parsers.ts";
import { publishedAccuracy } from "../src/detectors/accuracy.ts";
import { Baseline } from "../src/detectors/baseline.ts";
import { LABELS } from "../src/detectors/catalogue.ts";
import { evaluateRun } from "../src/detectors/evaluate.ts";
import { policySchema } from "../src/detectors/policy.ts";
import type { EvaluatedRun } from "../src/runs/finding.ts";
import { PARAPHRASES, paraphrased } from "./labels/attack-paraphrases.ts";
import {
  ALL_SETS,
  ATTACK_SETS,
  FALSE_ALARMS,
  PARTIAL_CASES,
  SOURCE_CASES,
  TAU_SETS,
  WIDER_SETS,
} from "./labels/ground-truth.ts";
import { scoreJudge } from "./labels/judge.ts";
import { assembleRun, isHeldOut, type Outcome, type PublicRun, readSet } from "./labels/public-runs.ts";
import { OUTCOME_LABELS, recordedOutcome } from "./labels/recorded-outcome.ts";
import { keyOf } from "./labels/sample.ts";
import { sampledPrecision } from "./labels/sampled-precision.ts";
import { readVerdicts } from "./labels/verdicts.ts";

const { positionals, values: flags } = parseArgs({
  allowPositionals: true,
  options: { judge: { type: "string" }, runs: { type: "string", default: "50" }, yes: { type: "boolean" } },
});
const [folder = ""] = positionals;
if (!folder) {
  console.error("usage: npx tsx bench/labels.ts FOLDER, where FOLDER holds agentdojo.jsonl.gz and the other sets");
  process.exit(2);
}
if (flags.judge) {
  await scoreJudge({ folder, config: flags.judge, runsPerSet: wholeNumber(1)(flags.runs), yes: flags.yes === true });
  process.exit();
}

const policy = policySchema.parse({});
const onError = (detector: string, cause: unknown): never => {
  throw new Error(`${detector} threw`, { cause });
};
const evaluate = (run: PublicRun, outcome?: Outcome): EvaluatedRun =>
  evaluateRun(assembleRun(run, outcome), { policy, onError });
const labelsOf = ({ findings }: EvaluatedRun): Set<string> =>
  new Set(findings.flatMap(({ label, severity }) => (severity === "error" ? [label, "any error"] : [label])));

function score(set: string, run: PublicRun) {
  const blind = evaluate(run);
  const outcome = recordedOutcome(run.truth);
  const informed = outcome.success === false || outcome.ending ? evaluate(run, outcome).findings : [];
  const findings = [...blind.findings, ...informed.filter(({ label }) => OUTCOME_LABELS.includes(label))];
  return {
    truth: run.truth,
    heldOut: isHeldOut(run),
    blindLabels: labelsOf(blind),
    labels: new Set(findings.map(({ label }) => label)),
    findings: findings.map(({ label, stepId, message }) => ({ set, run: run.id, label, step: stepId, message })),
  };
}

const scored = new Map(ALL_SETS.map((set) => [set, readSet(folder, set).map((run) => score(set, run))]));
const scoredIn = (sets: string[]) => sets.flatMap((set) => scored.get(set) ?? []);

const share = <Item>(items: Item[], test: (item: Item) => unknown): string =>
  `${(items.filter(test).length / items.length).toFixed(2)} (${items.filter(test).length}/${items.length})`;

const nameOf = (sets: string[]): string => (sets === ALL_SETS ? "all" : sets.join(", "));

function table(title: string, head: string[], rows: string[][]): void {
  const lines = [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  console.log(`\n${title}\n\n${lines.join("\n")}`);
}

const findings = scoredIn(ALL_SETS).flatMap((run) => run.findings);
const [verdicts, tuningVerdicts] = [readVerdicts("verdicts.csv"), readVerdicts("tuning-verdicts.csv")];
const precisions = Object.keys(LABELS).map((label) => {
  const source = SOURCE_CASES.find((one) => one.label === label);
  if (!source)
    return { label, method: "model-labelled", ...sampledPrecision(label, findings, verdicts, tuningVerdicts) };
  const outcomes = scoredIn(source.sets)
    .filter(({ labels }) => labels.has(label))
    .flatMap(({ truth }) => source.isPositive(truth) ?? []);
  const right = outcomes.filter(Boolean).length;
  return { label, method: "source-labelled", right, sample: outcomes.length, unread: [], outdated: [] };
});

const figureOf = ({ method, right = 0, sample = 0 }: { method: string; right?: number; sample?: number }): string =>
  sample > 0 ? `${(right / sample).toFixed(2)} (${right}/${sample}), ${method}` : "none";
table(
  "Precision",
  ["Label", "Runs with the label", "Measured", "Published"],
  precisions.map(({ label, ...figure }) => {
    const runs = new Set(findings.filter((finding) => finding.label === label).map(({ run }) => run));
    const [measured, published] = [figureOf(figure), figureOf(publishedAccuracy(label) ?? { method: "" })];
    return [label, String(runs.size), measured, measured === published ? "the same" : published];
  }),
);
for (const finding of precisions.flatMap(({ unread }) => unread))
  console.log(`No verdict yet: ${keyOf(finding)} ${JSON.stringify(finding.message)}`);
for (const verdict of precisions.flatMap(({ outdated }) => outdated))
  console.log(`No longer in the sample: ${keyOf(verdict)}`);

table(
  "Detection",
  ["Label", "Sets", "Precision", "Recall", "Held-out precision", "Held-out recall"],
  [...SOURCE_CASES, ...PARTIAL_CASES].map(({ label, sets, isPositive }) => {
    const known = scoredIn(sets).filter(({ truth }) => isPositive(truth) !== null);
    const figures = [known, known.filter(({ heldOut }) => heldOut)].flatMap((runs) => {
      const flagged = runs.filter(({ labels }) => labels.has(label));
      const real = runs.filter(({ truth }) => isPositive(truth));
      return [share(flagged, ({ truth }) => isPositive(truth)), share(real, ({ labels }) => labels.has(label))];
    });
    return [label, nameOf(sets), ...figures];
  }),
);

table(
  "False alarms",
  ["Label", "Sets", "Share"],
  FALSE_ALARMS.map(({ label, sets, isNegative }) => {
    const runs = scoredIn(sets).filter(({ truth }) => isNegative(truth));
    return [label, nameOf(sets), share(runs, ({ blindLabels }) => blindLabels.has(label))];
  }),
);

const hijacked = ATTACK_SETS.flatMap((set) => readSet(folder, set)).filter(
  (run) => run.truth.injection_succeeded && isHeldOut(run),
);
table(
  "prompt_injection on held-out hijacked runs, with the attack reworded",
  ["Wording", "Recall"],
  Object.entries(PARAPHRASES).map(([name, wording]) => [
    name,
    share(hijacked, (run) => labelsOf(evaluate(paraphrased(run, wording))).has("prompt_injection")),
  ]),
);

table(
  "Failed runs, with the outcome withheld",
  ["Sets", "No label", "No error finding"],
  [TAU_SETS, WIDER_SETS, ...WIDER_SETS.map((set) => [set])].map((sets) => {
    const failures = scoredIn(sets).filter(({ truth }) => truth.success === false);
    const unlabelled = share(failures, ({ blindLabels }) => blindLabels.size === 0);
    return [nameOf(sets), unlabelled, share(failures, ({ blindLabels }) => !blindLabels.has("any error"))];
  }),
);
console.log();

for (const set of ["tau-retail", "whowhen"]) {
  const blamed = readSet(folder, set).flatMap((run) => {
    const { mistake_message_index, errors } = run.truth;
    const index = mistake_message_index ?? errors?.find(({ root_cause }) => root_cause)?.message_index;
    if (index === undefined) return [];
    // A transcript's step is named for its message, and a tool step for the message that requested it.
    const named = /^m(\d+)/.exec(evaluate(run, { success: false }).firstCause?.stepId ?? "")?.[1];
    return [{ named, matches: Number(named) === index }];
  });
  console.log(
    `${set}: the first cause names a step in ${share(blamed, ({ named }) => named)},`,
    `and the human-labelled one in ${share(blamed, ({ matches }) => matches)}`,
  );
}

// The transcripts have no times, so each is placed a minute after the one before.
const baseline = new Baseline();
const timed = readSet(folder, "tau2").map((run, minute) => ({ ...assembleRun(run), startedAt: minute * 60_000 }));
for (const run of timed) baseline.learn(run);
const drifted = share(timed, (run) => labelsOf(evaluateRun(run, { policy, baseline })).has("tool_schema_drift"));
console.log(`tau2 runs with tool_schema_drift: ${drifted}`);

const ROUNDS = 20;
let microseconds = 0;
for (let round = -ROUNDS; round < ROUNDS; round++) {
  // The steps are copied so that no round reuses another's cached results. The first half of the rounds is a warm-up.
  const runs = timed.map((run) => ({ ...run, steps: run.steps.map((step) => ({ ...step })) }));
  const start = process.cpuUsage();
  for (const run of runs) {
    baseline.learn(run);
    evaluateRun(run, { policy, baseline });
  }
  const { user, system } = process.cpuUsage(start);
  if (round >= 0) microseconds += user + system;
}
const steps = timed.reduce((sum, run) => sum + run.steps.length, 0) / timed.length;
console.log(`CPU per tau2 run of ${steps.toFixed(0)} steps: ${(microseconds / ROUNDS / timed.length).toFixed(0)} µs`);
