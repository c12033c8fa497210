/**
 * The files of this folder describe what the API returns. The OpenAPI document and the console's types come from them.
 * A schema with an `id` becomes a component of the document. No reply is parsed with a schema at run time.
 *
 * The console type-checks these files, so they import only zod and the pure parts of `src/`.
 */
import { z } from "zod";

export const timestamp = z.iso.datetime();

export const warnings = z
  .array(z.string())
  .optional()
  .describe(
    "Likely mistakes in the request, such as a misspelt label, or runs that a search left out. Absent when there are none.",
  );

export const errorSchema = z
  .object({
    code: z.int().describe("The gRPC status code that corresponds to the HTTP status."),
    message: z.string().describe("What went wrong."),
  })
  .meta({ id: "Error", description: "The body of every error: a `google.rpc.Status`." });
export type ErrorBody = z.infer<typeof errorSchema>;

export const reportDocument = z.string().optional().describe("The report as text, if the request gave a `format`.");

export const writeBasis = z
  .enum(["declared", "name"])
  .describe("Whether the tool declared that it writes, or its name only suggests it.");

export const contentState = z
  .enum(["text", "not_captured", "expired", "hidden"])
  .describe("Whether the text could be read, and if not, why. `hidden` means that the caller is denied content.");
