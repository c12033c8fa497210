import { z } from "zod";
import { reportDocument } from "./common.ts";

const intervals = z
  .array(z.tuple([z.number(), z.number()]).nullable())
  .describe("For each k, the low and high ends of the confidence interval.");

export const consistencySchema = z
  .object({
    tasks: z.int(),
    trials: z.int(),
    pass_at_k: z.array(z.number()).describe("For k from 1, the probability that at least one of k trials passes."),
    pass_hat_k: z.array(z.number()).describe("For k from 1, the probability that all of k trials pass."),
    pass_at_k_interval: intervals,
    pass_hat_k_interval: intervals,
    tasks_at_k: z.array(z.int()).describe("For each k, how many tasks have at least k trials. Only those count."),
    always_passed: z.int(),
    never_passed: z.int(),
    flaky: z
      .array(z.object({ task_id: z.string(), passed: z.int(), trials: z.int() }))
      .describe("The tasks that passed in some trials and failed in others."),
    unchecked: z
      .object({ trials: z.int(), tasks: z.int() })
      .describe("The trials that no check decided, and the tasks that have only such trials."),
    cost: z.object({
      known_usd: z.number().nullable().describe("The cost of the model calls that have a price."),
      unpriced_calls: z.number(),
      per_success_usd: z.number().nullable().describe("Null unless every answered call has a price."),
      per_consistent_task_usd: z.number().nullable(),
    }),
    sampled: z.boolean().describe("True if some of the runs were sampled."),
    agents: z.array(z.string()),
    releases: z.array(z.string()),
    document: reportDocument,
  })
  .meta({ id: "Consistency", description: "How reliably the same tasks pass when they are tried several times." });
