import { z } from "zod";
import { PERSONAL_DATA } from "./personal-data.ts";

const regexSchema = z.string().superRefine((source, context) => {
  try {
    if (new RegExp(source).test("")) context.addIssue("the pattern matches empty text, so it would match everywhere");
  } catch (error) {
    context.addIssue((error as Error).message);
  }
});

export const redactionSchema = z.strictObject({
  secrets: z.boolean().default(true),
  personal_data: z.array(z.enum(Object.keys(PERSONAL_DATA) as (keyof typeof PERSONAL_DATA)[])).default([]),
  /** The operator's own regular expressions. Each key is the name that appears in the mask. */
  patterns: z
    .record(z.string().regex(/^\w+$/, "a name may contain only letters, digits and _"), regexSchema)
    .default({}),
  content: z.enum(["keep", "drop"]).default("keep"),
});

export type Redaction = z.infer<typeof redactionSchema>;
