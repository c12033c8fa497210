/** Checks fixed limits on a release. With missing data, a check is decided only if its best and worst cases agree. */

import { mean, sum } from "../../statistics/sums.ts";
import { dollars, formatDuration, percent, plural } from "../document/numbers.ts";
import { probabilitiesByK } from "../trials/consistency.ts";
import { byTask, hasPassed, isChecked, type Trial } from "../trials/trials.ts";
import { type Check, insufficientData } from "./check.ts";
import type { Limits } from "./limits.ts";

interface Threshold {
  name: string;
  limit: number;
  side: "at least" | "at most";
  format: (value: number | null) => string;
  value: number | null;
  /** The value in the worst and in the best case for the missing data. */
  worst: number | null;
  best: number | null;
  unknown: string;
}

export function checkThresholds(trials: Trial[], limits: Limits): Check[] {
  const { min_pass_rate, min_pass_hat_k = {}, max_label_rate = {}, max_cost_usd, max_p95_seconds } = limits;
  const thresholds = [
    ...(min_pass_rate === undefined ? [] : [{ ...passing(trials, 1, min_pass_rate), name: "pass rate" }]),
    ...Object.entries(min_pass_hat_k).map(([k, limit]) => passing(trials, Number(k), limit)),
    ...Object.entries(max_label_rate).map(([label, limit]) => labelled(trials, label, limit)),
    ...(max_cost_usd === undefined ? [] : [cost(trials, max_cost_usd)]),
    ...(max_p95_seconds === undefined ? [] : [latency(trials, max_p95_seconds)]),
  ];
  return thresholds.map((threshold) => decide(threshold, insufficientData(trials, limits)));
}

function decide({ name, limit, side, format, value, worst, best, unknown }: Threshold, tooFew: string): Check {
  // The tolerance lets 9 passes in 10 meet a limit of 0.9 despite floating-point error.
  const meets = (actual: number) => (side === "at least" ? actual - limit : limit - actual) >= -1e-9;
  const stated = `${format(value)}, and it must be ${side} ${format(limit)}`;
  const check = { name, value, limit };
  if (tooFew) return { ...check, status: "insufficient", message: `only ${tooFew}` };
  if (best !== null && !meets(best)) return { ...check, status: "fail", message: stated };
  if (worst !== null && meets(worst)) return { ...check, status: "pass", message: stated };
  return { ...check, status: "insufficient", message: `${stated}, but ${unknown}` };
}

/** The mean over tasks of each task's weighted mean. */
export function meanOverTasks(trials: Trial[], value: (trial: Trial) => number): number | null {
  const means = [...byTask(trials).values()].map(
    (own) => sum(own, (trial) => value(trial) * trial.weight) / sum(own, ({ weight }) => weight),
  );
  return means.length > 0 ? mean(means) : null;
}

function passing(trials: Trial[], k: number, limit: number): Threshold {
  const tasks = [...byTask(trials).values()];
  const probabilities = (of: Trial[][], passes: (trial: Trial) => boolean) =>
    probabilitiesByK(of, passes, k)[k - 1] ?? [];
  const checked = probabilities([...byTask(trials.filter(isChecked)).values()], hasPassed);
  const total = (passes: (trial: Trial) => boolean) => sum(probabilities(tasks, passes), (probability) => probability);
  const short = sum(tasks, (own) => own.length < k);
  const unchecked = sum(trials, (trial) => !isChecked(trial));
  return {
    name: `pass^${k}`,
    limit,
    side: "at least",
    format: percent,
    value: checked.length > 0 ? mean(checked) : null,
    worst: total(hasPassed) / tasks.length,
    best: (total(({ outcome }) => outcome !== "fail") + short) / tasks.length,
    unknown:
      short > 0 ? `${plural(short, "task")} had fewer than ${k} trials` : `${plural(unchecked, "trial")} had no check`,
  };
}

function labelled(trials: Trial[], label: string, limit: number): Threshold {
  const value = meanOverTasks(trials, ({ labels }) => Number(labels.includes(label)));
  // Without model calls the detectors have nothing to read, so the absence of a label proves nothing.
  const silent = trials.every(({ models, labels }) => models.length === 0 && !labels.includes(label));
  const known = { value, worst: silent ? null : value, best: value, unknown: "no trial reported a model call" };
  return { name: `label ${label}`, limit, side: "at most", format: percent, ...known };
}

function cost(trials: Trial[], limit: number): Threshold {
  const unpriced = sum(trials, (trial) => trial.unpriced);
  const spending = trials.filter((trial) => trial.usd !== null || trial.unpriced > 0);
  const known = meanOverTasks(spending, ({ usd }) => usd ?? 0);
  const value = unpriced > 0 ? null : known;
  return {
    name: "cost per trial",
    limit,
    side: "at most",
    format: dollars,
    value,
    worst: value,
    best: known,
    unknown: unpriced > 0 ? `${plural(unpriced, "model call")} had no full price` : "no trial reported a cost",
  };
}

function latency(trials: Trial[], limit: number): Threshold {
  const timed = trials.filter(({ ms }) => ms !== null);
  return {
    name: "p95 latency",
    limit,
    side: "at most",
    format: (seconds) => formatDuration(seconds === null ? null : seconds * 1000),
    value: p95Seconds(timed, 0),
    worst: p95Seconds(trials, Infinity),
    best: p95Seconds(trials, 0),
    unknown: `${plural(trials.length - timed.length, "trial")} had no duration`,
  };
}

function p95Seconds(trials: Trial[], unknownMs: number): number | null {
  const sorted = trials.map(({ ms, weight }) => ({ ms: ms ?? unknownMs, weight })).sort((a, b) => a.ms - b.ms || 0);
  let left = 0.95 * sum(sorted, ({ weight }) => weight) - 1e-9;
  for (const { ms, weight } of sorted) {
    left -= weight;
    if (left <= 0) return ms / 1000;
  }
  return null;
}
