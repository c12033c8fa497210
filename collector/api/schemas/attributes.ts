import { z } from "zod";

const runs = z.int().describe("How many stored runs have it. Sampling is not corrected for.");
const truncated = z.boolean().describe("There are more than `limit`.");

export const attributeKeysSchema = z
  .object({
    keys: z.array(
      z.object({ key: z.string(), runs, values: z.int().describe("About how many different values it has.") }),
    ),
    truncated,
  })
  .meta({
    id: "AttributeKeys",
    description: "The most common keys first. Keys with only one value, or with a value for each run, come last.",
  });
export type AttributeKeys = z.infer<typeof attributeKeysSchema>;

export const attributeValuesSchema = z
  .object({
    values: z.array(z.object({ value: z.string().describe("Empty for the runs without the key."), runs })),
    truncated,
  })
  .meta({ id: "AttributeValues", description: "The values of one attribute, the most common first." });
export type AttributeValues = z.infer<typeof attributeValuesSchema>;
