import { z } from "zod";

export const trialNumbersSchema = z
  .object({ first: z.int().describe("The first of `count` consecutive numbers.") })
  .meta({ id: "TrialNumbers", description: "The trial numbers that are reserved for the caller." });

export const trialEndingsSchema = z
  .object({
    silent: z
      .array(z.int())
      .describe("Indexes into the request's `trials`: those with no `problem` and no stored run."),
  })
  .meta({ id: "TrialEndings", description: "A failed run is stored for each trial that has a `problem`." });
