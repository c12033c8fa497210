import { counted, percent } from "../document/numbers.ts";
import { average, type Pair, pValue, smallestPValue } from "../statistics/permutation-test.ts";
import { mean, sum } from "../statistics/sums.ts";
import { byTask, type Trial } from "../trials/trials.ts";
import { type Check, shortage } from "./check.ts";
import type { Limits } from "./limits.ts";
import { type Measure, measuresFor } from "./metrics.ts";

/** A task that both releases attempted. */
export interface SharedTask {
  task: string;
  baseline: Trial[];
  candidate: Trial[];
}

/** The most that luck may fail an unchanged agent, over all comparisons together. It leaves room below 5%. */
const ALPHA = 0.045;

export function sharedTasks(baseline: Trial[], candidate: Trial[]): SharedTask[] {
  const before = byTask(baseline);
  return [...byTask(candidate)].flatMap(([task, trials]) => {
    const earlier = before.get(task);
    return earlier ? { task, baseline: earlier, candidate: trials } : [];
  });
}

export function compare(tasks: SharedTask[], limits: Limits): Check[] {
  const measures = measuresFor(limits);
  const others = measures.length - 1;
  // The pass rate keeps half, so that a long list of labels does not blunt it.
  const alphaOf = (index: number) => (others === 0 ? ALPHA : ALPHA / 2 / (index === 0 ? 1 : others));
  return measures.map((measure, index) => compareOn(measure, tasks, alphaOf(index), limits));
}

function compareOn(measure: Measure, all: SharedTask[], alpha: number, limits: Limits): Check {
  const { format, figure = average, trials = 1, allowance = 0, worst } = measure;
  const counts = (trial: Trial) => measure.value(trial) !== null;
  const tasks = all
    .map(({ task, baseline, candidate }) => ({
      task,
      baseline: baseline.filter(counts),
      candidate: candidate.filter(counts),
    }))
    .filter(({ baseline, candidate }) => Math.min(baseline.length, candidate.length) >= trials);
  const pairsOf = (of: SharedTask[]): Pair[] =>
    of.map(({ baseline, candidate }) => ({
      baseline: baseline.map((trial) => (measure.value(trial) ?? worst ?? 0) * (1 + allowance)),
      candidate: candidate.map((trial) => measure.value(trial) ?? worst ?? 0),
    }));
  const shown = (side: "baseline" | "candidate"): number | null => {
    if (tasks.length === 0) return null;
    const total = (own: Trial[]) => sum(own, (trial) => measure.value(trial) ?? 0);
    const value = mean(tasks.map((task) => figure(total(task[side]), task[side].length)));
    return measure.inverted ? 1 - value : value;
  };

  const check = {
    name: `${measure.name} against the baseline`,
    value: shown("candidate"),
    baseline: shown("baseline"),
    alpha,
  };
  const pairs = pairsOf(tasks);
  const obstacle =
    hindrance(measure, all) ||
    tooFew(tasks, limits, measure) ||
    (smallestPValue(pairs) > alpha ? "too few trials for any result to stand out from luck" : "");
  if (obstacle) return { ...check, status: "insufficient", message: obstacle };

  const p_value = pValue(pairs, figure);
  const allowed = allowance > 0 ? `, with ${percent(allowance)} more allowed` : "";
  const odds = `p = ${p_value.toPrecision(2)}, fails at ${Number(alpha.toPrecision(2))}`;
  const message = `${format(check.baseline)} to ${format(check.value)} on ${counted(tasks.length, "task")}${allowed} (${odds})`;
  if (p_value <= alpha) return { ...check, status: "fail", p_value, message };

  const unchecked = worst === undefined ? 0 : sum(all, ({ candidate }) => sum(candidate, (trial) => !counts(trial)));
  const atWorst = all.filter(({ baseline, candidate }) => Math.min(baseline.length, candidate.length) >= trials);
  if (unchecked > 0 && pValue(pairsOf(atWorst), figure) <= alpha) {
    const doubt = `${counted(unchecked, "trial")} had no check, and could hide a regression`;
    return { ...check, status: "insufficient", p_value, message: `${message}, but ${doubt}` };
  }
  return { ...check, status: "pass", p_value, message };
}

function hindrance({ isHidden = () => false, lacking }: Measure, tasks: SharedTask[]): string {
  if (tasks.length === 0) return "the two releases have no task in common";
  const sides = tasks.flatMap(({ baseline, candidate }) => [baseline, candidate]);
  if (sides.some((trials) => trials.some(({ weight }) => weight !== trials[0]?.weight))) {
    return "trials of one task were sampled at different rates: run them without sampling";
  }
  const hidden = sum(sides, (trials) => sum(trials, isHidden));
  return hidden > 0 ? `${counted(hidden, "trial")} had ${lacking}` : "";
}

function tooFew(tasks: SharedTask[], limits: Limits, { noun, trials = 1 }: Measure): string {
  const which = trials > 1 ? `the shared tasks with ${trials} trials in both` : "the shared tasks";
  for (const [side, name] of [
    ["candidate", "release"],
    ["baseline", "baseline"],
  ] as const) {
    const missing = shortage(
      tasks.flatMap((task) => task[side]),
      limits,
      noun,
    );
    if (missing) return `on ${which}, the ${name} has only ${missing}`;
  }
  return "";
}
