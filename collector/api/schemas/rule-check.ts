import { z } from "zod";
import { timestamp } from "./common.ts";

export const ruleCheckSchema = z
  .object({
    rule: z.string(),
    severity: z.enum(["page", "ticket"]),
    from: timestamp,
    to: timestamp,
    step_ms: z.number().describe("The time between evaluations. A shorter alert can be missed."),
    steps: z.int().describe("How many evaluations the range has."),
    evaluated: z.int().describe("How many are done. It is less than `steps` only in a progress report."),
    unknown: z.int().describe("In how many the rule failed or was suppressed."),
    error: z.string().nullable().describe("The reason for the last of those."),
    times_fired: z.int().describe("How many alerts would have begun to fire."),
    firing_ms: z.number().describe("For how long at least one would have been firing."),
    alerts: z
      .array(
        z.object({
          labels: z.record(z.string(), z.string()),
          value: z.number().nullable().describe("The value when it began to fire."),
          started_at: timestamp,
          ended_at: timestamp.nullable(),
        }),
      )
      .describe("The first 200 of them."),
    warnings: z.array(z.string()),
  })
  .meta({ id: "RuleCheck", description: "How often a rule would have fired in a range of time." });
export type RuleCheck = z.infer<typeof ruleCheckSchema>;
