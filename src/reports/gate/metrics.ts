/** The metrics on which a release is compared with its baseline. */
import { dollars, formatDuration, percent } from "../document/numbers.ts";
import type { Statistic } from "../statistics/permutation-test.ts";
import { hasPassed, isChecked, type Trial } from "../trials/trials.ts";
import type { Limits } from "./limits.ts";

export interface Metric {
  name: string;
  format: (value: number | null) => string;
  /** Higher is worse. Null leaves the trial out. */
  value(trial: Trial): number | null;
  /**
   * The worst possible value of a trial that was left out. The comparison passes only if it also passes with this
   * value.
   */
  worst?: number;
  /** Whether the trial's value exists, but is not known. */
  isUnknown?(trial: Trial): boolean;
  /** Words for messages: what the included trials are called, and what the trials with an unknown value lack. */
  noun: string;
  missingData?: string;
  /** A task needs this many trials in each release. */
  trials?: number;
  statistic?: Statistic;
  /** The share by which the candidate may be higher. */
  allowance?: number;
  /** Whether to show the complement of the value, such as the pass rate for a failure rate. */
  inverted?: boolean;
}

function failureMetric(k: number, name: string): Metric {
  const statistic: Statistic = (failures, trials) => {
    let allPass = 1;
    for (let drawn = 0; drawn < k; drawn++) allPass *= Math.max(0, trials - failures - drawn) / (trials - drawn);
    return 1 - allPass;
  };
  const value = (trial: Trial) => (isChecked(trial) ? Number(!hasPassed(trial)) : null);
  return { name, format: percent, value, worst: 1, noun: "checked trial", trials: k, statistic, inverted: true };
}

/** The pass rate is always first. */
export function metricsFor(limits: Limits): Metric[] {
  const metrics = [failureMetric(1, "pass rate")];
  for (const k of Object.keys(limits.min_pass_hat_k ?? {}))
    if (k !== "1") metrics.push(failureMetric(Number(k), `pass^${k}`));
  for (const label of Object.keys(limits.max_label_rate ?? {})) {
    const value = ({ labels }: Trial) => Number(labels.includes(label));
    metrics.push({ name: `label ${label}`, format: percent, value, noun: "trial" });
  }
  if (limits.max_cost_increase !== undefined) {
    metrics.push({
      name: "cost per trial",
      format: dollars,
      value: ({ usd, unpriced }) => (unpriced > 0 ? null : usd),
      isUnknown: ({ unpriced }) => unpriced > 0,
      noun: "priced trial",
      missingData: "calls without a price",
      allowance: limits.max_cost_increase,
    });
  }
  if (limits.max_latency_increase !== undefined) {
    metrics.push({
      name: "mean latency",
      format: formatDuration,
      value: ({ ms }) => ms,
      isUnknown: ({ ms }) => ms === null,
      noun: "timed trial",
      missingData: "no duration",
      allowance: limits.max_latency_increase,
    });
  }
  return metrics;
}
