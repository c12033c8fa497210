import { z } from "zod";
import { reportDocument } from "./common.ts";

const status = z.enum(["pass", "fail", "insufficient"]);
const passCount = z.object({ passed: z.int(), trials: z.int() });

const gateCheckSchema = z
  .object({
    name: z.string(),
    status,
    value: z.number().nullable().describe("The figure for the release."),
    limit: z.number().optional(),
    baseline: z.number().nullish().describe("The figure for the baseline."),
    p_value: z.number().optional().describe("The probability that chance alone gives a difference this large."),
    alpha: z.number().optional().describe("The significance level that the p-value is compared with."),
    message: z.string(),
  })
  .meta({ id: "GateCheck", description: "A comparison of the release with a limit or with the baseline." });

export const gateReportSchema = z
  .object({
    status: status.describe("One failed check fails the gate. Too little data gives `insufficient`, never `pass`."),
    release: z.string(),
    baseline: z.string().nullable(),
    tasks: z.int(),
    trials: z.int(),
    checks: z.array(gateCheckSchema),
    worse_tasks: z
      .array(z.object({ task_id: z.string(), baseline: passCount, release: passCount }))
      .describe("The tasks that pass less often than in the baseline, worst first."),
    catchable_drop: z
      .number()
      .nullable()
      .describe("The drop in the pass rate that this comparison would detect about four times in five."),
    notes: z.array(z.string()),
    document: reportDocument,
  })
  .meta({ id: "GateReport", description: "Whether a release may ship, and why." });
