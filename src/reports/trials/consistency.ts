import type { Interval } from "../../statistics/proportions.ts";
import { mean, ratio, sum } from "../../statistics/sums.ts";
import { intervalOverTasks, probabilitiesOfAll } from "../statistics/estimators.ts";
import { byTask, hasPassed, isChecked, type Trial } from "./trials.ts";

/** The arrays are indexed by k - 1. Only trials with a check are counted, and every task has the same weight. */
export interface Consistency {
  tasks: number;
  trials: number;
  /** The probability that at least one of k trials passes. */
  pass_at_k: number[];
  /** The probability that all of k trials pass. */
  pass_hat_k: number[];
  pass_at_k_interval: (Interval | null)[];
  pass_hat_k_interval: (Interval | null)[];
  /** The number of tasks behind each figure, which are those with at least k trials. */
  tasks_at_k: number[];
  always_passed: number;
  never_passed: number;
  flaky: { task_id: string; passed: number; trials: number }[];
  /** `tasks` counts those with no checked trial at all. */
  unchecked: { trials: number; tasks: number };
  cost: {
    known_usd: number | null;
    unpriced_calls: number;
    /** Null unless every answered call has a price. */
    per_success_usd: number | null;
    per_consistent_task_usd: number | null;
  };
  sampled: boolean;
  agents: string[];
  releases: string[];
}

export const MAX_K = 100;

const weightsOf = (trials: Trial[]): number[] => trials.map(({ weight }) => weight);

/**
 * For each k up to `maxK` and each task with at least k trials, the probability that k trials all meet the condition.
 */
export function probabilitiesByK(tasks: Trial[][], condition: (trial: Trial) => boolean, maxK = MAX_K): number[][] {
  const probabilities = tasks.map((trials) =>
    probabilitiesOfAll(weightsOf(trials.filter(condition)), weightsOf(trials), maxK),
  );
  const length = probabilities.reduce((longest, each) => Math.max(longest, each.length), 0);
  return Array.from({ length }, (_, index) => probabilities.flatMap((each) => each[index] ?? []));
}

export function consistencyOf(all: Trial[]): Consistency {
  const checked = all.filter(isChecked);
  const tasks = byTask(checked);
  const counts = [...tasks].map(([id, trials]) => ({
    task_id: id,
    passed: sum(trials, hasPassed),
    trials: trials.length,
  }));
  const allPass = probabilitiesByK([...tasks.values()], hasPassed);
  const allFail = probabilitiesByK([...tasks.values()], (trial) => !hasPassed(trial));
  const anyPasses = allFail.map((probabilities) => probabilities.map((probability) => 1 - probability));
  const alwaysPassed = sum(counts, ({ passed, trials }) => passed === trials);
  return {
    tasks: tasks.size,
    trials: checked.length,
    pass_at_k: anyPasses.map(mean),
    pass_hat_k: allPass.map(mean),
    pass_at_k_interval: anyPasses.map(intervalOverTasks),
    pass_hat_k_interval: allPass.map(intervalOverTasks),
    tasks_at_k: allPass.map((probabilities) => probabilities.length),
    always_passed: alwaysPassed,
    never_passed: sum(counts, ({ passed }) => passed === 0),
    flaky: counts
      .filter(({ passed, trials }) => passed > 0 && passed < trials)
      .sort((a, b) => a.passed / a.trials - b.passed / b.trials),
    unchecked: { trials: all.length - checked.length, tasks: byTask(all).size - tasks.size },
    cost: costOf(checked, alwaysPassed),
    sampled: all.some(({ weight }) => weight !== 1),
    agents: [...new Set(all.flatMap(({ agents }) => agents))].sort(),
    releases: [...new Set(all.map(({ release }) => release))].sort(),
  };
}

function costOf(trials: Trial[], alwaysPassed: number): Consistency["cost"] {
  const known = trials.some(({ usd }) => usd !== null) ? sum(trials, ({ usd, weight }) => (usd ?? 0) * weight) : null;
  const unpriced = sum(trials, (trial) => trial.unpriced);
  const per = (things: number) => (known === null || unpriced > 0 ? null : ratio(known, things));
  return {
    known_usd: known,
    unpriced_calls: unpriced,
    per_success_usd: per(sum(trials.filter(hasPassed), ({ weight }) => weight)),
    per_consistent_task_usd: per(alwaysPassed),
  };
}
