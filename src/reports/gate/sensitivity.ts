import { sum } from "../../statistics/sums.ts";
import { hasPassed, isChecked } from "../trials/trials.ts";
import type { SharedTask } from "./comparisons.ts";

/** The normal quantile for a statistical power of 80%. */
const Z_POWER = 0.84;

/** The normal quantile that leaves `alpha` above it, to within 0.003 (Abramowitz and Stegun, 26.2.22). */
function upperZ(alpha: number): number {
  const t = Math.sqrt(-2 * Math.log(alpha));
  return t - (2.30753 + 0.27061 * t) / (1 + 0.99229 * t + 0.04481 * t * t);
}

/**
 * Estimates the smallest drop in pass rate that these trials would detect with a power of 80%, if every task lost the
 * same share of its passes. Returns null if even a drop to zero might go undetected.
 */
export function detectableDrop(shared: SharedTask[], alpha: number): number | null {
  const tasks = shared.flatMap(({ baseline, candidate }) => {
    const [before, after] = [sum(baseline, isChecked), sum(candidate, isChecked)];
    if (before === 0 || after === 0) return [];
    const trials = before + after;
    const passes = sum([...baseline, ...candidate], hasPassed);
    // Unbiased estimates of the task's pass probability and of its square.
    return { before, after, rate: passes / trials, square: (passes * (passes - 1)) / (trials * (trials - 1)) };
  });
  const passing = sum(tasks, ({ rate }) => rate);
  for (let lost = 0.005; lost <= 1 && passing > 0; lost += 0.005) {
    const noise = sum(tasks, ({ before, after, rate, square }) => {
      const kept = 1 - (lost * after) / (before + after);
      return (kept * rate - kept ** 2 * square) * (1 / before + 1 / after);
    });
    const oneTrial = 1 / (tasks[0]?.after ?? 1);
    if (lost * passing >= (upperZ(alpha) + Z_POWER) * Math.sqrt(noise) + oneTrial)
      return (lost * passing) / tasks.length;
  }
  return null;
}
