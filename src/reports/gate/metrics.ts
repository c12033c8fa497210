/** What is compared with a baseline. */
import { dollars, lasting, percent } from "../document/numbers.ts";
import type { Figure } from "../statistics/permutation-test.ts";
import { hasPassed, isChecked, type Trial } from "../trials/trials.ts";
import type { Limits } from "./limits.ts";

export interface Measure {
  name: string;
  format: (value: number | null) => string;
  /** Higher is worse. Null leaves the trial out. */
  value(trial: Trial): number | null;
  /** For a trial that was left out, where the worst is known: it must not be what decides a pass. */
  worst?: number;
  /** Whether the trial's value exists, but is not known. */
  isHidden?(trial: Trial): boolean;
  /** What the trials that count are called, and what hidden ones lack. */
  noun: string;
  lacking?: string;
  /** A task needs this many trials in each release. */
  trials?: number;
  figure?: Figure;
  /** The share by which the candidate may be higher. */
  allowance?: number;
  /** The figure is shown as its complement: a pass rate, not a failure rate. */
  inverted?: boolean;
}

function failing(k: number, name: string): Measure {
  const figure: Figure = (failures, trials) => {
    let allPass = 1;
    for (let drawn = 0; drawn < k; drawn++) allPass *= Math.max(0, trials - failures - drawn) / (trials - drawn);
    return 1 - allPass;
  };
  const value = (trial: Trial) => (isChecked(trial) ? Number(!hasPassed(trial)) : null);
  return { name, format: percent, value, worst: 1, noun: "checked trial", trials: k, figure, inverted: true };
}

/** The pass rate is always first. */
export function measuresFor(limits: Limits): Measure[] {
  const measures = [failing(1, "pass rate")];
  for (const k of Object.keys(limits.min_pass_hat_k ?? {}))
    if (k !== "1") measures.push(failing(Number(k), `pass^${k}`));
  for (const label of Object.keys(limits.max_label_rate ?? {})) {
    const value = ({ labels }: Trial) => Number(labels.includes(label));
    measures.push({ name: `label ${label}`, format: percent, value, noun: "trial" });
  }
  if (limits.max_cost_increase !== undefined) {
    measures.push({
      name: "cost per trial",
      format: dollars,
      value: ({ usd, unpriced }) => (unpriced > 0 ? null : usd),
      isHidden: ({ unpriced }) => unpriced > 0,
      noun: "priced trial",
      lacking: "calls without a price",
      allowance: limits.max_cost_increase,
    });
  }
  if (limits.max_latency_increase !== undefined) {
    measures.push({
      name: "mean latency",
      format: lasting,
      value: ({ ms }) => ms,
      isHidden: ({ ms }) => ms === null,
      noun: "timed trial",
      lacking: "no duration",
      allowance: limits.max_latency_increase,
    });
  }
  return measures;
}
