/** Simulates trials of an agent whose tasks differ in difficulty, cost and speed. */
import { evaluateRelease } from "../../src/reports/gate/gate.ts";
import type { Limits } from "../../src/reports/gate/limits.ts";
import { seeded } from "../../src/reports/statistics/random.ts";
import type { Trial } from "../../src/reports/trials/trials.ts";

export interface Design {
  tasks: number;
  /** Trials of each task, for the baseline and the release. */
  trials: [number, number];
  /** The fall in pass rate. Every task loses the same share of its passes. */
  drop?: number;
  limits?: Limits;
}

export const PASS_RATE = 0.8;

/** Adds every comparison. The limits on the release's own figures are too loose to fail. */
export const ALL_COMPARISONS: Limits = {
  min_pass_hat_k: { 2: 0 },
  max_label_rate: { loop: 1, tool_error: 1 },
  max_cost_increase: 0,
  max_latency_increase: 0,
};

/** Beta(1, 0.25): half of the tasks nearly always pass, and a few are hard. */
export const taskPassProbability = (random: () => number): number => 1 - random() ** 4;

export const trialOf = (task: string, passed: boolean, more: Partial<Trial> = {}): Trial => ({
  task,
  release: "",
  number: null,
  outcome: passed ? "pass" : "fail",
  runs: 1,
  weight: 1,
  agents: ["agent"],
  models: ["model"],
  labels: [],
  usd: 0.01,
  unpriced: 0,
  ms: 1000,
  ...more,
});

/**
 * Returns the share of releases that the gate fails, and the mean drop in pass rate that it claimed it could detect.
 */
export function simulateGate({ tasks, trials, drop = 0, limits = {} }: Design, releases: number, seed = 1) {
  const random = seeded(seed);
  const spread = () => -Math.log(1 - random());
  let failed = 0;
  let detectable = 0;
  for (let release = 0; release < releases; release++) {
    const suite = Array.from({ length: tasks }, () => ({
      probability: taskPassProbability(random),
      size: 1 + 5 * spread(),
    }));
    const tested = (name: string, k: number, kept: number) => ({
      release: name,
      trials: suite.flatMap(({ probability, size }, task) =>
        Array.from({ length: k }, () =>
          trialOf(String(task), random() < probability * kept, {
            labels: ["loop", "tool_error"].filter(() => random() < 0.2),
            usd: size * spread(),
            ms: size * spread(),
          }),
        ),
      ),
    });
    const report = evaluateRelease(tested("new", trials[1], 1 - drop / PASS_RATE), tested("old", trials[0], 1), limits);
    if (report.status === "fail") failed++;
    detectable += report.catchable_drop ?? PASS_RATE;
  }
  return { failed: failed / releases, detectable: detectable / releases };
}
