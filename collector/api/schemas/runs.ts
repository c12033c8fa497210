import { z } from "zod";
import { BLAMES, CLUSTERS, VERDICTS } from "../../../src/runs/finding.ts";
import { ENDINGS, FLAWS, SOURCES } from "../../../src/runs/run.ts";
import { timestamp, warnings } from "./common.ts";
import { searchCoverageSchema, textMatchSchema } from "./search.ts";
import { messageSchema, stepSchema, tokenCounts } from "./steps.ts";

export type { RunFilterName } from "../../../src/runs/run-filter.ts";

export const runSchema = z
  .object({
    run_id: z.string(),
    trace_id: z.string().describe("The same as `run_id`, unless the trace holds several runs or the run names its id."),
    started_at: timestamp,
    ended_at: timestamp,
    duration_ms: z.number().nullable(),
    waiting_ms: z.number().describe("The time spent waiting for an approval."),
    retry_ms: z.number().describe("The time spent on failed model calls and the pauses after them."),
    service: z.string(),
    environment: z.string(),
    release: z.string(),
    agent: z.string(),
    source: z.enum(SOURCES),
    sample_weight: z.number().describe("How many runs this one stands for. It is 1 without sampling."),
    external_id: z.string(),
    task_id: z.string(),
    trial: z.int().nullable(),
    conversation_id: z.string(),
    user_id: z.string(),
    attributes: z
      .record(z.string(), z.string())
      .describe("The short scalar attributes of the run's top agent span, the spans above it and its resource."),
    ending: z.enum(ENDINGS).describe("How the run stopped."),
    verdict: z.enum(VERDICTS).describe("What the run's checks found."),
    failed: z.boolean().describe("The run is known to have failed. Only such runs spend an error budget."),
    suspect: z.boolean().describe("The run is not known to have failed, but it probably did."),
    labels: z.array(z.string()).describe("The labels of the run's findings."),
    first_cause: z.string().describe("The label of the earliest finding that explains a failed or suspect run."),
    first_cause_cluster: z.string(),
    first_cause_step_id: z.string(),
    blame: z.string().describe(`Whom the first cause points at: ${BLAMES.join(", ")}. Empty without a first cause.`),
    problem_id: z.string().describe("The problem of the first cause. Empty without a first cause."),
    problem_ids: z.array(z.string()).describe("The problems of all its findings."),
    problems: z
      .array(z.object({ problem_id: z.string(), title: z.string(), label: z.string(), blame: z.string() }))
      .describe("The same problems with their titles. That of the first cause comes first."),
    models: z.array(z.string()).describe("The models that answered."),
    request_models: z.array(z.string()).describe("The models that were requested."),
    step_count: z.int(),
    model_calls: z.int(),
    tool_calls: z.int(),
    unmetered_calls: z
      .int()
      .describe("Model calls that answered or used tokens, and are missing from the token totals."),
    unpriced_calls: z
      .int()
      .describe("Model calls that answered or used tokens, and are missing from `cost_usd`, wholly or in part."),
    ...tokenCounts,
    cache_write_tokens: z.int().nullable(),
    cost_usd: z.number().nullable(),
    rating: z.number().nullable().describe("From feedback: 0 is the worst and 1 the best."),
    overridden: z.boolean().nullable().describe("From feedback: whether a person overrode the result."),
    review_ms: z.number().nullable(),
    fix_ms: z.number().nullable(),
    switch_ms: z.number().nullable(),
    has_root: z.boolean(),
    content: z.enum(["text", "fingerprints", "none"]).describe("How much of the content the detectors could see."),
    has_tool_definitions: z.boolean(),
    prompt_hash: z.string().describe("A hash of the first system prompt."),
    linked_trace_ids: z
      .array(z.string())
      .describe("The other traces that hold a part of it: resumptions, and a gateway's requests."),
    linked_run_ids: z
      .array(z.string())
      .describe("The id that each of those parts had as a run. It also finds this run."),
    tools_hash: z.string().describe("A hash of the first tool definitions."),
    dialects: z.array(z.string()).describe("The telemetry conventions in which the run's records were written."),
    flaws: z.array(z.enum(FLAWS)).describe("What was wrong with the telemetry itself."),
    received_at: timestamp.describe("When the run's last record arrived."),
    analysed_at: timestamp,
  })
  .meta({ id: "Run", description: "A row of the view `runs`. An unknown number is null, and an unknown name empty." });
export type Run = z.infer<typeof runSchema>;

export const exceptionSchema = z
  .object({
    type: z.string().describe("The exception's class."),
    message: z.string(),
    stack: z.string().describe("The stack trace as it was sent, up to 16,000 characters. Empty if none is stored."),
    frames: z
      .array(z.object({ function: z.string(), file: z.string(), line: z.int().nullable() }))
      .describe("Up to ten of the application's own frames, innermost first, from the deepest cause that has any."),
  })
  .meta({ id: "Exception", description: "The exception that a run or a tool failed with." });

export const reviewDetailSchema = z
  .object({
    correct: z.boolean().describe("Whether the finding was marked right."),
    comment: z.string().describe("It expires with the run's content."),
    reviewed_by: z.string(),
    reviewed_at: timestamp,
  })
  .meta({ id: "Review", description: "A person's word on a finding." });
export type Review = z.infer<typeof reviewDetailSchema>;

const findingSchema = z
  .object({
    step_id: z.string().describe("The step where it began."),
    label: z.string().describe("The kind of finding, such as `loop`."),
    cluster: z.enum(CLUSTERS).describe("The group of labels that it belongs to."),
    severity: z.enum(["info", "warning", "error"]),
    basis: z
      .enum(["fact", "inference", "judge"])
      .describe("A fact was reported or declared. An inference is a rule's guess, and `judge` is a model's."),
    blame: z.enum(BLAMES),
    is_first_cause: z.boolean(),
    problem_id: z.string().describe("Empty if an earlier release stored the run, until it is relabelled."),
    problem_title: z.string(),
    message: z.string(),
    evidence: z.record(z.string(), z.unknown()).describe("What the detector saw. The keys depend on the label."),
    exception: exceptionSchema.nullable(),
    review: reviewDetailSchema.nullable(),
  })
  .meta({ id: "Finding", description: "Something that went wrong in a run." });
export type Finding = z.infer<typeof findingSchema>;

export const runListSchema = z
  .object({
    runs: z.array(runSchema.extend({ match: textMatchSchema.optional().describe("Present with the filter `text`.") })),
    total: z.int().describe("How many runs match, on all pages."),
    estimated_total: z
      .int()
      .optional()
      .describe("How many runs those stand for, which is more if some were sampled. Absent with the filter `text`."),
    coverage: searchCoverageSchema.optional().describe("Present with the filter `text`."),
    warnings,
  })
  .meta({ id: "RunList", description: "One page of the runs that match." });
export type RunList = z.infer<typeof runListSchema>;

export const runDetailSchema = z
  .object({
    run: runSchema,
    steps: z.array(stepSchema).describe("In the order in which they began."),
    findings: z.array(findingSchema),
    dismissed_findings: z
      .array(findingSchema)
      .describe("The findings that were marked wrong. They do not count for the run, and have no problem."),
    retries: z
      .object({
        calls: z.int(),
        duration_ms: z.number().describe("The same as the run's `retry_ms`."),
        cost_usd: z.number().nullable().describe("Part of the run's cost. Null if none of the calls has a cost."),
        unpriced_calls: z
          .int()
          .describe("Those of the calls that used tokens and are missing from `cost_usd`, wholly or in part."),
      })
      .describe("The failed model calls that were retried or followed by a fallback."),
    asked: z.string().nullable().describe("The user's request. Null if it was not captured, or has expired."),
    answered: z.string().nullable().describe("The agent's final answer."),
    closing_messages: z.array(messageSchema).describe("The messages at the end of a transcript that no step holds."),
    comments: z
      .array(z.object({ at: timestamp, text: z.string() }))
      .describe("The comments that came with feedback, oldest first."),
    same_id_traces: z
      .array(z.string())
      .describe("The traces of up to 10 other runs with the same id, newest first. A trace's id finds its run."),
    content_hidden: z
      .boolean()
      .describe("The caller is denied content, so the steps have none and each message is `[hidden]`."),
  })
  .meta({ id: "RunDetail", description: "A run with its steps and findings." });
export type RunDetail = z.infer<typeof runDetailSchema>;

export const runExportSchema = z
  .object({
    run_id: z.string(),
    requests: z
      .array(z.record(z.string(), z.unknown()))
      .describe("An OTLP JSON export request for each span and log record, in order of time."),
  })
  .meta({ id: "RunExport", description: "The telemetry of one run." });
