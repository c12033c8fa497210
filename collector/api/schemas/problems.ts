import { z } from "zod";
import { PROBLEM_STATUSES, SETTABLE_STATUSES } from "../../../src/problems/problem-filter.ts";
import { BLAMES } from "../../../src/runs/finding.ts";
import { timestamp, warnings } from "./common.ts";
import { incidentReportSchema } from "./incidents.ts";

export type { ProblemStatus } from "../../../src/problems/problem-filter.ts";

const identity = {
  problem_id: z.string(),
  title: z.string().describe("It may quote content. Once that has expired, the quoted part is left out."),
  label: z.string(),
  blame: z.enum(BLAMES),
  agents: z.array(z.string()),
  status: z.enum(PROBLEM_STATUSES).describe("`regressed`: a live run that started after it was resolved has it."),
  first_seen: timestamp.describe("The start of its first run, whatever the range and the filters."),
  last_seen: timestamp.describe("The start of its last run, whatever the range and the filters."),
  first_release: z.string().describe("The release of its first run."),
};

const totals = {
  runs: z.int().describe("The runs that have the problem, including those that recovered from it."),
  failed_runs: z.int(),
  users: z.int().nullable().describe("Null if none of the runs names a user."),
  cost_usd: z.number().nullable().describe("The whole cost of the runs."),
};

const figures = {
  ...totals,
  unpriced_runs: z.int().describe("The runs whose cost is missing from `cost_usd`, wholly or in part."),
  sampled: z.boolean().describe("Some of the runs were sampled, so the true figures are higher."),
  trend: z.array(z.int()).describe("The runs in each of the range's 24 buckets, by their start."),
};

const flags = {
  is_new: z.boolean().describe("It was first seen in the 24 hours before the end of the range."),
  is_rising: z.boolean().describe("The share of runs that have it has lately doubled, by more than chance explains."),
};

const range = z.object({ from: timestamp, to: timestamp, bucket_ms: z.int() });
const traffic = z.array(z.int()).describe("All runs in each bucket, with or without a problem.");

const problemSummarySchema = z
  .object({
    ...identity,
    ...flags,
    ...figures,
    first_cause_runs: z.int().describe("The runs whose first cause it is."),
  })
  .meta({ id: "ProblemSummary", description: "A problem, with the figures of the runs that match the filters." });
export type ProblemSummary = z.infer<typeof problemSummarySchema>;

export const problemListSchema = z
  .object({
    problems: z.array(problemSummarySchema),
    total: z.int().describe("How many problems match, on all pages."),
    truncated: z.boolean().describe("More than 5,000 match, and only that many were ranked and can be listed."),
    range,
    traffic,
    ungrouped_runs: z
      .int()
      .describe("Runs with findings that an earlier release stored. `relabel` gives them problems."),
    warnings,
  })
  .meta({ id: "ProblemList", description: "One page of the problems of the runs that match." });
export type ProblemList = z.infer<typeof problemListSchema>;

export const problemSchema = z
  .object({
    ...identity,
    ...totals,
    status_changed_at: timestamp.nullable().describe("When a person last set the status."),
    status_changed_by: z.string(),
  })
  .meta({ id: "Problem", description: "A row of the view `problems`. Its figures cover all its stored runs." });
export type Problem = z.infer<typeof problemSchema>;

export const changedProblemsSchema = z
  .object({ problems: z.array(problemSchema) })
  .meta({ id: "ChangedProblems", description: "The problems as they are after the change." });
export type ChangedProblems = z.infer<typeof changedProblemsSchema>;

const dimension = {
  kind: z.enum(["release", "model", "prompt", "attribute"]).describe("The filter of runs: `where` for an attribute."),
  key: z.string().describe("The attribute's key. Empty for the other kinds."),
};

export const problemDetailSchema = z
  .object({
    problem: problemSchema,
    warnings,
    ...flags,
    range,
    in_range: z.object(figures).describe("The figures of the runs that match the range and the filters."),
    traffic,
    template: z.string().describe("The error's wording without the parts that vary. Empty if there is none."),
    components: z
      .array(z.object({ name: z.string(), value: z.string() }))
      .describe("Why the runs were grouped: what all of them share. Empty once the content has expired."),
    meaning: z.string().describe("What the label means."),
    advice: z.string().describe("What to do about the label. Empty for a label of the policy's."),
    exception: z.object({ type: z.string(), message: z.string(), stack: z.string() }).nullable(),
    examples: z.array(
      z.object({
        run_id: z.string(),
        step_id: z.string().describe("The step of the run's finding."),
        started_at: timestamp,
        agent: z.string(),
        release: z.string(),
        user_id: z.string(),
        failed: z.boolean(),
        suspect: z.boolean(),
        is_first_cause: z.boolean(),
        duration_ms: z.number().nullable(),
        cost_usd: z.number().nullable(),
        message: z.string().describe("The finding's message. Empty once the content has expired."),
      }),
    ),
    healthy_runs: z
      .int()
      .describe("The finished runs of the same agents that are not failed or suspect, and lack the problem."),
    diagnosis: z
      .object(incidentReportSchema.shape)
      .pick({ cause: true, cause_text: true, cause_query: true, candidates: true, ruled_out: true, recovery: true })
      .extend({
        onset: timestamp.nullable().describe("When it became more common. Null if it was there all the time."),
      })
      .nullable()
      .optional()
      .describe("Present with `diagnose`. Null if too few people have had the problem to say anything."),
    contrasts: z
      .array(
        z.object({
          ...dimension,
          value: z.string(),
          runs: z.int(),
          share: z.number().describe("The share of the problem's runs that have the value."),
          healthy_runs: z.int(),
          healthy_share: z.number(),
          p_value: z.number().describe("An upper bound, corrected for the number of values that were tested."),
        }),
      )
      .describe(
        "The values that the problem's runs have far more often than healthy runs. The largest gap comes first.",
      ),
    distributions: z
      .array(
        z.object({
          ...dimension,
          distinct: z.int().describe("How many different values the problem's runs have."),
          values: z.array(z.object({ value: z.string(), runs: z.int() })).describe("The five commonest."),
        }),
      )
      .describe("Who and what is affected, whether or not that differs from healthy runs."),
    history: z
      .array(
        z.object({
          at: timestamp,
          by: z.string(),
          status: z.enum(SETTABLE_STATUSES).nullable().describe("Null for a comment by itself."),
          comment: z.string(),
        }),
      )
      .describe("The last 200 status changes and comments, newest first."),
    replay_command: z
      .string()
      .nullable()
      .describe("Exports an example as a replay test. Null unless the SDK recorded one with its content."),
    markdown: z.string().describe("A summary for a ticket."),
  })
  .meta({ id: "ProblemDetail", description: "A problem with its examples, its history and what sets its runs apart." });
export type ProblemDetail = z.infer<typeof problemDetailSchema>;
