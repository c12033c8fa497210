import { z } from "zod";
import { timestamp } from "./common.ts";

const conditionSchema = z
  .object({
    cause: z.string().describe("A stable name, such as `access_denied`. A later release may add names."),
    kind: z
      .enum(["refusal", "outage", "warning"])
      .describe(
        "A refusal stops runs from being stored until a person acts. An outage stops them too, but may pass by itself. During a warning, new runs are stored.",
      ),
    message: z.string().describe("What is wrong."),
    advice: z.string().describe("What to do."),
    since: timestamp.describe("When this collector first saw it."),
  })
  .meta({ id: "Condition", description: "One thing that is wrong with the collector or its ClickHouse." });
export type Condition = z.infer<typeof conditionSchema>;

export const healthSchema = z
  .object({ conditions: z.array(conditionSchema).describe("The most serious first. Empty when all is well.") })
  .meta({ id: "Health", description: "What is wrong with the collector that answers." });
export type Health = z.infer<typeof healthSchema>;
