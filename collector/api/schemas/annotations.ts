import { z } from "zod";
import { differenceSchema } from "./steps.ts";

export const checkResultSchema = z
  .object({
    passed: z.boolean(),
    differences: z.array(differenceSchema).describe("Empty if the check passed, or if the request gave no states."),
  })
  .meta({ id: "CheckResult", description: "The check is recorded." });

export const feedbackResultSchema = z
  .object({ accepted: z.literal(true) })
  .meta({ id: "FeedbackResult", description: "The feedback is recorded." });
