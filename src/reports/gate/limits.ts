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
    min_pass_rate: share.describe("The lowest allowed pass rate"),
    min_pass_hat_k: z
      .record(z.string().regex(/^([1-9]\d?|100)$/), share)
      .describe("For each k from 1 to 100, the lowest allowed probability that all of k trials pass"),
    max_label_rate: z
      .record(z.string(), share)
      .describe("For each label, the highest allowed share of trials that have it"),
    max_cost_usd: z.number().positive().describe("The highest allowed mean cost of a trial, in US dollars"),
    max_p95_seconds: z.number().positive().describe("The highest allowed 95th percentile of trial duration"),
    max_cost_increase: increase.describe("The largest allowed rise in cost over the baseline, where 0.2 means 20%"),
    max_latency_increase: increase.describe(
      "The largest allowed rise in mean duration over the baseline, where 0.2 means 20%",
    ),
    min_trials: z.int().positive().describe("The fewest trials that the gate needs to decide. The default is 10"),
    min_tasks: z.int().positive().describe("The fewest tasks that the gate needs to decide. The default is 1"),
  })
  .partial();

export type Limits = z.infer<typeof limitsSchema>;

/** Each limit in `overrides` replaces the same limit in `base`. Limits by k and by label are merged key by key. */
export const mergeLimits = (base: Limits, overrides: Limits): Limits => ({
  ...base,
  ...Object.fromEntries(Object.entries(overrides).filter(([, value]) => value !== undefined)),
  min_pass_hat_k: { ...base.min_pass_hat_k, ...overrides.min_pass_hat_k },
  max_label_rate: { ...base.max_label_rate, ...overrides.max_label_rate },
});
