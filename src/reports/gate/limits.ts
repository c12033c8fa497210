/**
 * The config file's `gate` key.
 *
 *     gate:
 *       min_pass_rate: 0.8
 *       min_pass_hat_k: { 4: 0.6 }
 *       max_label_rate: { loop: 0.02 }
 */
import { z } from "zod";

const SHARE = "expected a share from 0 to 1, such as 0.9";
const share = z.number(SHARE).min(0, SHARE).max(1, SHARE);
const increase = z.number().min(0);

export const limitsSchema = z
  .strictObject({
    min_pass_rate: share,
    min_pass_hat_k: z.record(z.string().regex(/^([1-9]\d?|100)$/), share).describe("By k, from 1 to 100"),
    max_label_rate: z.record(z.string(), share).describe("By label, the share of trials that may carry it"),
    max_cost_usd: z.number().positive().describe("The mean cost of a trial"),
    max_p95_seconds: z.number().positive(),
    max_cost_increase: increase.describe("Over the baseline: 0.2 allows 20% more"),
    max_latency_increase: increase.describe("Over the baseline: 0.2 allows 20% more"),
    min_trials: z.int().positive().describe("Fewer are too little data. The default is 10"),
    min_tasks: z.int().positive().describe("Fewer are too little data. The default is 1"),
  })
  .partial();

export type Limits = z.infer<typeof limitsSchema>;

/** Each of `overrides` replaces the same limit in `base`, down to a single k or label. */
export const mergeLimits = (base: Limits, overrides: Limits): Limits => ({
  ...base,
  ...Object.fromEntries(Object.entries(overrides).filter(([, value]) => value !== undefined)),
  min_pass_hat_k: { ...base.min_pass_hat_k, ...overrides.min_pass_hat_k },
  max_label_rate: { ...base.max_label_rate, ...overrides.max_label_rate },
});
