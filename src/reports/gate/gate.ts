/**
 * Decides whether a release may ship.
 *
 *     evaluateRelease({ release: "1.3", trials }, { release: "1.2", trials: earlier }, { min_pass_rate: 0.8 })
 */

import { sum } from "../../statistics/sums.ts";
import { plural } from "../document/numbers.ts";
import { ReportError } from "../report-error.ts";
import { byTask, hasPassed, isChecked, type Trial } from "../trials/trials.ts";
import type { Check, Status } from "./check.ts";
import { compare, type SharedTask, sharedTasks } from "./comparisons.ts";
import type { Limits } from "./limits.ts";
import { detectableDrop } from "./sensitivity.ts";
import { checkThresholds } from "./thresholds.ts";

export interface ReleaseTrials {
  release: string;
  trials: Trial[];
}

type PassCount = { passed: number; trials: number };

export interface GateReport {
  /** It is `fail` if any check failed, and otherwise `insufficient` if any check had too little data. */
  status: Status;
  release: string;
  baseline: string | null;
  tasks: number;
  trials: number;
  checks: Check[];
  /** The tasks whose pass rate fell, with the largest fall first. */
  worse_tasks: { task_id: string; baseline: PassCount; release: PassCount }[];
  /** The drop in pass rate that the comparison would detect with a probability of about 80%. */
  catchable_drop: number | null;
  notes: string[];
}

export function evaluateRelease(
  candidate: ReleaseTrials,
  baseline: ReleaseTrials | undefined,
  limits: Limits,
): GateReport {
  const { release, trials } = candidate;
  const shared = sharedTasks(baseline?.trials ?? [], trials);
  const thresholds = checkThresholds(trials, limits);
  if (!baseline && thresholds.length === 0) {
    throw new ReportError("there is nothing to check: give a baseline, or a limit such as a minimum pass rate");
  }
  if (baseline?.release === release) throw new ReportError("the release and its baseline are the same");
  const comparisons = baseline && trials.length > 0 && baseline.trials.length > 0 ? compare(shared, limits) : [];
  const checks = trials.length === 0 ? [noTrialsCheck("release")] : [...thresholds, ...comparisons];
  if (baseline?.trials.length === 0) checks.push(noTrialsCheck("baseline"));

  const has = (status: Status) => checks.some((check) => check.status === status);
  const alpha = comparisons[0]?.alpha;
  return {
    status: has("fail") ? "fail" : has("insufficient") ? "insufficient" : "pass",
    release,
    baseline: baseline?.release ?? null,
    tasks: byTask(trials).size,
    trials: trials.length,
    checks,
    worse_tasks: worseTasks(shared),
    catchable_drop: alpha === undefined ? null : detectableDrop(shared, alpha),
    notes: [...notesOn(trials, baseline?.trials, shared.length, limits)],
  };
}

const noTrialsCheck = (side: string): Check => ({
  name: `trials of the ${side}`,
  status: "insufficient",
  value: 0,
  message: `no trials were found for the ${side}: check its name and the filters, or create trials with "runlight trials"`,
});

function worseTasks(shared: SharedTask[]): GateReport["worse_tasks"] {
  const passCount = (trials: Trial[]): PassCount => ({
    passed: sum(trials, hasPassed),
    trials: sum(trials, isChecked),
  });
  const drop = (task: { baseline: PassCount; release: PassCount }) =>
    task.baseline.passed / task.baseline.trials - task.release.passed / task.release.trials;
  return shared
    .map(({ task, baseline, candidate }) => ({
      task_id: task,
      baseline: passCount(baseline),
      release: passCount(candidate),
    }))
    .filter((task) => drop(task) > 0)
    .sort((a, b) => drop(b) - drop(a));
}

function* notesOn(trials: Trial[], baseline: Trial[] | undefined, shared: number, limits: Limits): Generator<string> {
  const unchecked = sum(trials, (trial) => !isChecked(trial));
  if (unchecked > 0)
    yield `${plural(unchecked, "trial")} had no check. A trial without a check never counts as passed.`;
  const agents = new Set(trials.flatMap((trial) => trial.agents)).size;
  if (agents > 1) yield `The trials come from ${agents} agents, which are evaluated together.`;
  if (!baseline) {
    const needsOne = limits.max_cost_increase !== undefined || limits.max_latency_increase !== undefined;
    if (needsOne) yield "Limits on an increase were not checked, since they need a baseline.";
  } else if (shared > 0) {
    const [dropped, added] = [byTask(baseline).size - shared, byTask(trials).size - shared];
    if (dropped > 0) yield `Not compared: ${plural(dropped, "task")} that only the baseline ran.`;
    if (added > 0) yield `Not compared: ${plural(added, "task")} that only the release ran.`;
  }
}
