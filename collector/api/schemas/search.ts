import { z } from "zod";
import { TEXT_KINDS } from "../../../src/search/run-texts.ts";

export const textMatchSchema = z
  .object({
    step_id: z.string(),
    step_name: z.string(),
    kind: z.enum(TEXT_KINDS).describe("Whose message it is, or which part of the step."),
    before: z.string().describe("The words before the phrase."),
    text: z.string().describe("The phrase, as the run has it."),
    after: z.string(),
    count: z.int().describe("How many different messages, arguments and results of the run hold the phrase."),
  })
  .meta({ id: "TextMatch", description: "The first place where a run holds the phrase of a text search." });
export type TextMatch = z.infer<typeof textMatchSchema>;

export const searchCoverageSchema = z
  .object({
    runs: z.int().describe("How many runs match the other filters."),
    searched: z.int().describe("How many of those the search has passed. It is less than `runs` only in progress."),
    without_content: z.int().describe("Of those passed, the runs that have no captured message or tool call."),
    expired: z.int().describe("Of those passed, the runs whose content has been deleted by retention."),
    needs_relabel: z.int().describe("Of those passed, the runs that a release without text search analysed."),
  })
  .meta({ id: "SearchCoverage", description: "How many runs a text search could read." });
export type SearchCoverage = z.infer<typeof searchCoverageSchema>;
