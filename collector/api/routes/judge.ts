import { z } from "zod";
import { buildPrompt } from "../../../src/judge/prompt.ts";
import { allQuestions, type Question, UNEXPLAINED_CAUSES } from "../../../src/judge/questions.ts";
import { askSchema, labelNameSchema } from "../../../src/judge/settings.ts";
import { runOfTranscript } from "../../../src/judge/transcript-run.ts";
import { Prices } from "../../../src/pricing/prices.ts";
import { Redactor } from "../../../src/redaction/redactor.ts";
import { judgeActivity } from "../../../src/reports/judge-calls.ts";
import { ReportError } from "../../../src/reports/report-error.ts";
import { findRun } from "../../../src/reports/run-detail.ts";
import type { Run } from "../../../src/runs/run.ts";
import { transcriptSchema } from "../../../src/transcripts/transcript.ts";
import { SKIPPED, tryReply } from "../../judge/try-reply.ts";
import { type RouteContext, route } from "../route.ts";
import { type JudgeStatus, type JudgeTry, judgeStatusSchema, judgeTrySchema } from "../schemas/judge.ts";

export const judgeRoute = route({
  method: "GET",
  path: "/api/v1/judge",
  summary: "Returns the judge's questions and budget, and its latest calls with their cost.",
  permission: "read",
  hidesContent: true,
  input: z.object({}),
  output: judgeStatusSchema,
  async handle(_, { judge, sql }): Promise<JudgeStatus> {
    const activity = await judgeActivity(sql);
    if (!judge) return { judge: null, ...activity };
    const { model, sample, daily_budget_usd } = judge.settings;
    const today = activity.days.find(({ day }) => day === new Date().toISOString().slice(0, 10));
    return {
      judge: {
        model,
        has_price: judge.hasPrice,
        sample,
        daily_budget_usd,
        charged_today_usd: today?.charged_usd ?? 0,
        waiting_for: judge.waitingFor,
        questions: allQuestions(judge.settings).map(({ isOwn, ...question }) => ({ ...question, built_in: !isOwn })),
      },
      ...activity,
    };
  },
});

const tryInput = z
  .strictObject({
    run_id: z.string().trim().min(1).optional(),
    transcript: transcriptSchema.optional().describe("A transcript as `runlight import` reads it. It is not stored."),
    question: z
      .strictObject({ label: labelNameSchema, ask: askSchema })
      .optional()
      .describe("Asked in the place of the configured questions."),
    dry_run: z.boolean().default(false).describe("Only estimates the cost, and sends nothing to the model."),
  })
  .refine(({ run_id, transcript }) => !run_id !== !transcript, "give either run_id or transcript");

export const judgeTryRoute = route({
  method: "POST",
  path: "/api/v1/judge/try",
  summary: "Has the judge read one run, and returns its findings without storing them. The call counts in its budget.",
  permission: "admin",
  input: tryInput,
  output: judgeTrySchema,
  audit: {
    action: "try_judge",
    subject: ({ run_id, question, dry_run }, reply) => ({
      targets: [run_id],
      details: { label: question?.label, dry_run, charged_usd: reply?.charged_usd },
    }),
  },
  async handle(input, context): Promise<JudgeTry> {
    const { judge } = context;
    if (!judge) throw new ReportError("this collector has no judge: add the section judge to its config file");
    const { run, isUnexplained } = await runToTry(input, context);
    if (run?.content !== "text") return { ...SKIPPED, error: "the run has no text" };
    const own: Question | undefined = input.question && { ...input.question, severity: "error", isOwn: true };
    const questions = own ? [own] : judge.questionsFor(run.agent, isUnexplained);
    if (!judge.mayRead(run.agent) || questions.length === 0)
      return { ...SKIPPED, error: "the config leaves its agent out" };

    const prompt = buildPrompt(run, questions, judge.settings);
    const estimate = judge.costs.estimate(prompt, Date.now());
    if (input.dry_run) return tryReply(prompt, estimate);
    const ids = input.transcript ? { traceId: "", runId: "" } : { traceId: run.traceId, runId: run.id };
    const result = await judge.call(prompt, { ...ids, agent: run.agent, purpose: "try" });
    if (typeof result !== "string") return tryReply(prompt, estimate, result);
    return { ...tryReply(prompt, estimate), outcome: "over_budget", error: "today's budget does not cover the call" };
  },
});

async function runToTry(
  { run_id = "", transcript }: z.output<typeof tryInput>,
  { sql, pipeline, config }: RouteContext,
): Promise<{ run: Run | null | undefined; isUnexplained: boolean }> {
  if (transcript) {
    const run = runOfTranscript(transcript, new Redactor(config.redaction), new Prices());
    return { run, isUnexplained: transcript.success === false };
  }
  const stored = await findRun(sql, run_id);
  const run = await pipeline.dispatcher.worker.loadRun(stored.trace_id, stored.run_id);
  const isJudged = run?.judgements?.some(({ label }) => label === stored.first_cause) ?? false;
  return { run, isUnexplained: stored.failed && (isJudged || UNEXPLAINED_CAUSES.includes(stored.first_cause)) };
}
