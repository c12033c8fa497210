import { z } from "zod";

const cost = z.number().nullable().describe("In US dollars. It is null where the price or the usage is unknown.");
const charged = z
  .number()
  .describe("What counts in the budget: the cost or, where that is unknown, an upper estimate.");
const dropped = z
  .number()
  .describe("How many findings were dropped because their step or quotation was not in the run.");
const CALL_OUTCOMES = ["answered", "invalid", "rejected", "failed"] as const;

export const judgeStatusSchema = z
  .object({
    judge: z
      .object({
        model: z.string(),
        has_price: z.boolean().describe("Without a known price, the budget assumes a high one."),
        sample: z.number(),
        daily_budget_usd: z.number(),
        charged_today_usd: charged,
        waiting_for: z
          .enum(["endpoint", "budget"])
          .nullable()
          .describe("Why this collector is not judging the runs that it has chosen."),
        questions: z.array(
          z.object({
            label: z.string(),
            ask: z.string(),
            severity: z.enum(["info", "warning", "error"]),
            built_in: z.boolean(),
            agents: z.array(z.string()).optional(),
          }),
        ),
      })
      .nullable()
      .describe("Null unless the config file has a judge."),
    days: z
      .array(
        z.object({
          day: z.string(),
          calls: z.number(),
          answered: z.number(),
          findings: z.number(),
          dropped,
          cost_usd: cost,
          unpriced_calls: z.number().describe("How many calls `cost_usd` leaves out."),
          charged_usd: charged,
        }),
      )
      .describe("Each of the last 14 days in UTC that had a call, newest first."),
    calls: z
      .array(
        z.object({
          at: z.string(),
          purpose: z.enum(["failure", "sample", "try"]),
          run_id: z.string().describe("Empty for a transcript, and for a run that was erased."),
          agent: z.string(),
          model: z.string(),
          outcome: z.enum(["started", ...CALL_OUTCOMES]),
          error: z.string(),
          duration_ms: z.number().nullable(),
          input_tokens: z.number().nullable(),
          output_tokens: z.number().nullable(),
          cost_usd: cost,
          charged_usd: charged,
          shortened: z.boolean(),
          labels: z.array(z.string()),
          dropped,
        }),
      )
      .describe("The latest 50 calls of those days, newest first."),
  })
  .meta({ id: "JudgeStatus", description: "The judge's settings, and what it has done and spent." });

export const judgeTrySchema = z
  .object({
    outcome: z
      .enum(["estimated", "skipped", "over_budget", ...CALL_OUTCOMES])
      .describe("The first three make no call. A run is skipped if it has no text, or no question applies to it."),
    error: z.string(),
    questions: z.array(z.string()).describe("The labels of the questions that apply to the run."),
    shortened: z.boolean(),
    estimate: z.object({
      input_tokens: z.number(),
      input_usd: cost,
      max_usd: z.number().describe("The most that the call can count for in the budget."),
    }),
    cost_usd: cost,
    charged_usd: charged,
    findings: z.array(
      z.object({
        label: z.string(),
        step_id: z.string(),
        position: z.number().describe("The step's place in the run, counted from 1."),
        quote: z.string(),
        reason: z.string(),
      }),
    ),
    dropped,
  })
  .meta({ id: "JudgeTry", description: "What the judge found in one run, or what asking it would cost." });

export type JudgeStatus = z.output<typeof judgeStatusSchema>;
export type JudgeTry = z.output<typeof judgeTrySchema>;
