import { z } from "zod";

/** A request's optional field that takes one term or several. `mistakeOf` says what is wrong with a term, if anything. */
export const termListSchema = (maxTerms: number, mistakeOf: (term: string) => string | undefined) =>
  z
    .union([z.string(), z.array(z.string())])
    .superRefine((given, context) => {
      const terms = [given].flat();
      const message =
        terms.length > maxTerms ? `expected at most ${maxTerms} terms` : terms.map(mistakeOf).find(Boolean);
      if (message) context.addIssue({ code: "custom", message });
    })
    .optional();
