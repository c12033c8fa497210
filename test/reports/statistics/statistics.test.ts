import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  ALL_COMPARISONS,
  PASS_RATE,
  simulateGate,
  taskPassProbability,
} from "../../../bench/reports/simulated-trials.ts";
import { intervalOverTasks, probabilitiesOfAll } from "../../../src/reports/statistics/estimators.ts";
import { pValue } from "../../../src/reports/statistics/permutation-test.ts";
import { seeded } from "../../../src/reports/statistics/random.ts";

const choose = (n, k) => (k === 0 ? 1 : n < k ? 0 : (choose(n - 1, k - 1) * n) / k);
const ones = (length) => new Array(length).fill(1);

describe("the estimator of p^k", () => {
  test("is unbiased for any number of trials", () => {
    const property = fc.property(fc.integer({ min: 1, max: 25 }), fc.integer({ min: 0, max: 100 }), (n, percent) => {
      const p = percent / 100;
      const expected = new Array(n).fill(0);
      for (let passes = 0; passes <= n; passes++) {
        const probability = choose(n, passes) * p ** passes * (1 - p) ** (n - passes);
        for (const [at, estimate] of probabilitiesOfAll(ones(passes), ones(n), n).entries())
          expected[at] += probability * estimate;
      }
      for (const [at, value] of expected.entries()) expect(value).toBeCloseTo(p ** (at + 1), 9);
    });
    fc.assert(property, { seed: 1, numRuns: 40 });
  });

  test("survives thousands of trials", () => {
    expect(probabilitiesOfAll(ones(19_800), ones(20_000), 100)[99]).toBeCloseTo(0.99 ** 100, 2);
  });

  test("counts a sampled trial by its weight", () => {
    expect(probabilitiesOfAll([9], [9, 1], 1)).toEqual([0.9]);
  });
});

describe("the interval over tasks", () => {
  test.each([
    [5, 4],
    [20, 1],
    [20, 20],
    [100, 5],
  ])("of %i tasks with %i trials holds the true rate about 95 times in 100", (tasks, trials) => {
    const random = seeded(tasks + trials);
    const share = (probability) => ones(trials).filter(() => random() < probability).length / trials;
    const held = ones(2000).filter(() => {
      const [low, high] = intervalOverTasks(ones(tasks).map(() => share(taskPassProbability(random))));
      return low <= PASS_RATE && PASS_RATE <= high;
    });
    expect(held.length / 2000).toBeGreaterThan(0.94);
    if (tasks >= 20) expect(held.length / 2000).toBeLessThan(0.99);
  });

  test("is wide when a few tasks agree, and absent for one", () => {
    expect(intervalOverTasks([1, 1, 1])[0]).toBeLessThan(0.5);
    expect(intervalOverTasks([0.5])).toBeNull();
  });
});

describe("the paired test", () => {
  test("agrees with Fisher's exact test on one task", () => {
    const pair = { baseline: [0, 0, 0, 0, 0, 1], candidate: [1, 1, 1, 1, 1, 0] };
    expect(pValue([pair])).toBeCloseTo(37 / 924, 2);
  });

  test("sees nothing in hard tasks that are hard for both", () => {
    const pairs = [0, 1, 1].map((value) => ({ baseline: [value], candidate: new Array(20).fill(value) }));
    expect(pValue(pairs)).toBe(1);
  });
});

describe("in a seeded simulation", () => {
  test.each([
    ["the pass rate alone", { tasks: 20, trials: [5, 5] }],
    ["a baseline of far fewer trials", { tasks: 10, trials: [1, 12] }],
    ["six comparisons together", { tasks: 10, trials: [4, 4], limits: ALL_COMPARISONS }],
  ])("the gate fails an unchanged agent at most 5 times in 100, with %s", (_, design) => {
    const { failed } = simulateGate(design, 500);
    expect(failed).toBeLessThanOrEqual(0.05);
    expect(failed).toBeGreaterThan(0);
  });

  test("the gate catches the drop that it says it can, about four times in five", () => {
    const design = { tasks: 20, trials: [5, 5] };
    const { failed } = simulateGate({ ...design, drop: simulateGate(design, 30).detectable }, 100);
    expect(failed).toBeGreaterThan(0.7);
    expect(failed).toBeLessThan(0.95);
  });
});
