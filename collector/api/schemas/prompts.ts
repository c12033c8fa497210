import { z } from "zod";
import { figureFields, notes } from "./breakdown.ts";
import { contentState, timestamp, warnings } from "./common.ts";

const versionSchema = z
  .object({
    prompt_hash: z.string(),
    first_seen: timestamp.describe("The start of the earliest of the selected runs."),
    last_seen: timestamp,
    agents: z.array(z.string()).describe("At most 50, like the other lists of names."),
    releases: z.array(z.string()),
    models: z.array(z.string()).describe("The models that were requested."),
    tools_hashes: z.array(z.string()).describe("The versions of the tool definitions."),
    ...figureFields,
  })
  .meta({ id: "PromptVersion", description: "The selected runs that have one system prompt." });
export type PromptVersion = z.infer<typeof versionSchema>;

export const promptListSchema = z
  .object({
    versions: z.array(
      z.object({
        ...versionSchema.shape,
        previous: z.string().nullable().describe("The listed version of the same agent that appeared last before it."),
      }),
    ),
    version_count: z.int().describe("Includes the versions beyond the limit, which have the fewest runs."),
    notes,
    warnings,
  })
  .meta({ id: "PromptList", description: "Prompt versions by agent, newest first." });
export type PromptList = z.infer<typeof promptListSchema>;

const detailSchema = z
  .object({
    prompt_hash: z.string(),
    content: contentState,
    text: z.string().nullable(),
    run_id: z.string().describe("A recent run with this prompt."),
    figures: versionSchema.nullable().describe("Null if none of the selected runs has this prompt."),
  })
  .meta({ id: "Prompt", description: "A prompt version with its text." });
export type Prompt = z.infer<typeof detailSchema>;

export const promptComparisonSchema = z
  .object({
    version: detailSchema,
    baseline: detailSchema.nullable(),
    diff: z
      .object({
        changes: z.array(z.object({ kind: z.enum(["same", "removed", "added"]), text: z.string() })),
        patch: z.string().nullable().describe("A unified diff. Null if the texts differ too much to align."),
      })
      .nullable()
      .describe("From the baseline to the version. Null unless both have their text."),
    warnings,
  })
  .meta({ id: "PromptComparison", description: "A prompt version, and how it differs from another." });
export type PromptComparison = z.infer<typeof promptComparisonSchema>;
