import { mean, sum } from "../../statistics/sums.ts";
import { percent, plural } from "../document/numbers.ts";
import { average, type Pair, pValue, smallestPValue } from "../statistics/permutation-test.ts";
import { byTask, type Trial } from "../trials/trials.ts";
import { type Check, insufficientData } from "./check.ts";
import type { Limits } from "./limits.ts";
import { type Metric, metricsFor } from "./metrics.ts";

/** A task that both releases attempted. */
export interface SharedTask {
  task: string;
  baseline: Trial[];
  candidate: Trial[];
}

/** The probability of failing an unchanged agent, for all comparisons together. It leaves a margin below 5%. */
const ALPHA = 0.045;

export function sharedTasks(baseline: Trial[], candidate: Trial[]): SharedTask[] {
  const before = byTask(baseline);
  return [...byTask(candidate)].flatMap(([task, trials]) => {
    const earlier = before.get(task);
    return earlier ? { task, baseline: earlier, candidate: trials } : [];
  });
}

export function compare(tasks: SharedTask[], limits: Limits): Check[] {
  const metrics = metricsFor(limits);
  const others = metrics.length - 1;
  // The pass rate gets half of `ALPHA`, so that adding many other comparisons does not make its test less sensitive.
  const alphaOf = (index: number) => (others === 0 ? ALPHA : ALPHA / 2 / (index === 0 ? 1 : others));
  return metrics.map((metric, index) => compareOn(metric, tasks, alphaOf(index), limits));
}

function compareOn(metric: Metric, all: SharedTask[], alpha: number, limits: Limits): Check {
  const { format, statistic = average, trials = 1, allowance = 0, worst } = metric;
  const counts = (trial: Trial) => metric.value(trial) !== null;
  const tasks = all
    .map(({ task, baseline, candidate }) => ({
      task,
      baseline: baseline.filter(counts),
      candidate: candidate.filter(counts),
    }))
    .filter(({ baseline, candidate }) => Math.min(baseline.length, candidate.length) >= trials);
  const pairsOf = (of: SharedTask[]): Pair[] =>
    of.map(({ baseline, candidate }) => ({
      baseline: baseline.map((trial) => (metric.value(trial) ?? worst ?? 0) * (1 + allowance)),
      candidate: candidate.map((trial) => metric.value(trial) ?? worst ?? 0),
    }));
  const shown = (side: "baseline" | "candidate"): number | null => {
    if (tasks.length === 0) return null;
    const total = (own: Trial[]) => sum(own, (trial) => metric.value(trial) ?? 0);
    const value = mean(tasks.map((task) => statistic(total(task[side]), task[side].length)));
    return metric.inverted ? 1 - value : value;
  };

  const check = {
    name: `${metric.name} against the baseline`,
    value: shown("candidate"),
    baseline: shown("baseline"),
    alpha,
  };
  const pairs = pairsOf(tasks);
  const reasonUndecided =
    reasonNotComparable(metric, all) ||
    tooFew(tasks, limits, metric) ||
    (smallestPValue(pairs) > alpha
      ? "there are too few trials for any difference to be statistically significant"
      : "");
  if (reasonUndecided) return { ...check, status: "insufficient", message: reasonUndecided };

  const p_value = pValue(pairs, statistic);
  const allowed = allowance > 0 ? `, where an increase of ${percent(allowance)} is allowed` : "";
  const significance = `p = ${p_value.toPrecision(2)}; the check fails at p ≤ ${Number(alpha.toPrecision(2))}`;
  const message = `went from ${format(check.baseline)} to ${format(check.value)} on ${plural(tasks.length, "task")}${allowed} (${significance})`;
  if (p_value <= alpha) return { ...check, status: "fail", p_value, message };

  const unchecked = worst === undefined ? 0 : sum(all, ({ candidate }) => sum(candidate, (trial) => !counts(trial)));
  const atWorst = all.filter(({ baseline, candidate }) => Math.min(baseline.length, candidate.length) >= trials);
  if (unchecked > 0 && pValue(pairsOf(atWorst), statistic) <= alpha) {
    const doubt = `${plural(unchecked, "trial")} had no check, and could hide a regression`;
    return { ...check, status: "insufficient", p_value, message: `${message}, but ${doubt}` };
  }
  return { ...check, status: "pass", p_value, message };
}

function reasonNotComparable({ isUnknown = () => false, missingData }: Metric, tasks: SharedTask[]): string {
  if (tasks.length === 0) return "the two releases have no task in common";
  const sides = tasks.flatMap(({ baseline, candidate }) => [baseline, candidate]);
  if (sides.some((trials) => trials.some(({ weight }) => weight !== trials[0]?.weight))) {
    return "trials of one task were sampled at different rates: run them without sampling";
  }
  const unknownCount = sum(sides, (trials) => sum(trials, isUnknown));
  return unknownCount > 0 ? `${plural(unknownCount, "trial")} had ${missingData}` : "";
}

function tooFew(tasks: SharedTask[], limits: Limits, { noun, trials = 1 }: Metric): string {
  const which =
    trials > 1 ? `the shared tasks that have at least ${trials} trials in both releases` : "the shared tasks";
  for (const [side, name] of [
    ["candidate", "release"],
    ["baseline", "baseline"],
  ] as const) {
    const missing = insufficientData(
      tasks.flatMap((task) => task[side]),
      limits,
      noun,
    );
    if (missing) return `on ${which}, the ${name} has only ${missing}`;
  }
  return "";
}
