import { z } from "zod";
import type { AlertHistory, AlertList, ReceiverList } from "../../collector/api/schemas/alerts.ts";
import type { Conversation } from "../../collector/api/schemas/conversations.ts";
import type { JudgeStatus } from "../../collector/api/schemas/judge.ts";
import type { ProblemDetail, ProblemList } from "../../collector/api/schemas/problems.ts";
import type { PromptComparison } from "../../collector/api/schemas/prompts.ts";
import type { LabelList } from "../../collector/api/schemas/reviews.ts";
import type { RunList } from "../../collector/api/schemas/runs.ts";
import type { SenderList } from "../../collector/api/schemas/senders.ts";
import type { SilenceList } from "../../collector/api/schemas/silences.ts";
import type { OtherSpans } from "../../collector/api/schemas/spans.ts";
import { problemFilterSchema } from "../../src/problems/problem-filter.ts";
import { alertHistoryFilterSchema } from "../../src/reports/alert-history.ts";
import type { Postmortem } from "../../src/reports/postmortem/postmortem.ts";
import type { QueryDescription, QueryResult } from "../../src/reports/queries/library.ts";
import { PARAMETERS } from "../../src/reports/queries/query.ts";
import type { RunDetail } from "../../src/reports/run-detail.ts";
import { findingSelectionSchema, reviewFilterSchema } from "../../src/reviews/requests.ts";
import { breakdownRequestSchema, endedRunsSchema } from "../../src/runs/breakdown-request.ts";
import { runFilterSchema } from "../../src/runs/run-filter.ts";
import { phraseSchema } from "../../src/search/phrase.ts";
import { senderRequestSchema } from "../../src/senders/request.ts";
import { VIEWS } from "../../src/store/views.ts";
import type { Client } from "../client.ts";

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  description: string;
  input: Input;
  read(input: z.output<Input>, client: Client): Promise<unknown>;
}

const tool = <Input extends z.ZodObject>(definition: Tool<Input>): Tool => definition;

const { from, to, zone, where } = runFilterSchema.shape;
const times = {
  from: from.describe("The start of the time range, such as 2h, yesterday 14:30, an ISO 8601 time or a Unix time"),
  to,
  zone,
};
const name = z.string().optional();
const agent = name.describe("Include only the runs of this agent");
const limit = z.int().min(1).max(100).default(20).describe("The maximum number of results");
const results = { failed: z.boolean().optional(), suspect: z.boolean().optional() };

/** What a conversation shows of each run. `get_run` has the rest. */
// biome-ignore format: one line of names
const TURN_COLUMNS = ["run_id", "started_at", "agent", "release", "ending", "failed", "suspect", "cost_usd", "unpriced_calls"] as const;

/** Most columns are empty for any one kind of step, so leaving them out makes room in the reply. */
const withoutEmptyFields = (row: object): object =>
  Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null && value !== "" && value?.length !== 0));

async function query(client: Client, name: string, params: object, zone: string) {
  const { columns: _, ...result } = await client.post<QueryResult>(`/api/v1/queries/${encodeURIComponent(name)}`, {
    params,
    zone,
  });
  return result;
}

export const TOOLS: Record<string, Tool> = {
  list_runs: tool({
    description:
      "Lists agent runs that match the filters. A run is one piece of work by an agent. A failed run is known to have gone wrong, and a suspect run probably did. A field that is absent from a result is empty or unknown.",
    input: runFilterSchema.extend({ limit, failed: z.boolean().optional(), suspect: z.boolean().optional() }),
    async read(filter, client) {
      const { runs, ...rest } = await client.get<RunList>("/api/v1/runs", filter);
      return { ...rest, runs: runs.map(withoutEmptyFields) };
    },
  }),
  search_runs: tool({
    description:
      "Finds the runs in which the user or the agent said a phrase, or in which a tool's arguments or result hold it, such as an order number. " +
      "Each run has a match with the step and the words around the phrase. System prompts are not searched. Report any warnings, which name runs that could not be searched.",
    input: runFilterSchema.extend({
      text: phraseSchema.describe("A literal phrase, in any letter case. It has no wildcards or operators"),
      limit,
      failed: z.boolean().optional(),
      suspect: z.boolean().optional(),
    }),
    async read(filter, client) {
      const { runs, ...rest } = await client.get<RunList>("/api/v1/runs", filter);
      const brief = runs.map(
        ({ run_id, started_at, agent, user_id, conversation_id, failed, suspect, labels, match }) =>
          withoutEmptyFields({ run_id, started_at, agent, user_id, conversation_id, failed, suspect, labels, match }),
      );
      return { ...rest, runs: brief };
    },
  }),
  get_run: tool({
    description:
      "Returns one run with its findings (what the detectors found in it, with the stack trace of an exception) and one page of its steps, including their prompts, tool arguments and tool results. It also has the time and cost lost to retries, and the comments from feedback. A cost is a lower bound if its unpriced_calls is above 0.",
    input: z.strictObject({
      id: z.string().trim().min(1).describe("The run's id, or its first characters"),
      offset: z
        .int()
        .min(0)
        .default(0)
        .describe("The number of steps to skip. Pass next_offset from the previous reply to get the next page"),
      limit: limit.describe(
        "The maximum number of steps to return. With fewer steps, less of each step's text is truncated",
      ),
    }),
    async read({ id, offset, limit }, client) {
      const {
        run,
        steps,
        findings,
        dismissed_findings,
        retries,
        closing_messages,
        comments,
        same_id_traces,
        content_hidden,
      } = await client.get<RunDetail>(`/api/v1/runs/${encodeURIComponent(id)}`);
      const offsets = new Map(steps.map(({ step_id }, index) => [step_id, index]));
      return {
        run: withoutEmptyFields(run),
        ...(content_hidden && { content_hidden }),
        ...(retries.calls > 0 && { retries }),
        ...(comments.length > 0 && { comments }),
        ...(same_id_traces.length > 0 && { same_id_traces }),
        findings: findings.map(({ exception, review, ...finding }) => ({
          ...finding,
          ...(review && { review }),
          // Many whole stack traces would leave no room in the reply for the steps.
          ...(exception && { exception: finding.is_first_cause ? exception : { ...exception, stack: undefined } }),
          step_offset: offsets.get(finding.step_id),
        })),
        ...(dismissed_findings.length > 0 && {
          findings_marked_wrong: dismissed_findings.map(({ label, step_id, message, review }) => ({
            label,
            step_id,
            message,
            review,
          })),
        }),
        steps: steps.slice(offset, offset + limit).map(withoutEmptyFields),
        ...(offset + limit >= steps.length && closing_messages.length > 0 && { closing_messages }),
        next_offset: offset + limit < steps.length ? offset + limit : null,
      };
    },
  }),
  list_run_spans: tool({
    description:
      "Lists the spans of a run that are not steps, such as HTTP requests, database queries and queue messages, each with the step that caused it. Use it to find why a tool was slow or failed. If there are more than the limit, it returns the failed and the slowest.",
    input: z.strictObject({
      id: z.string().trim().min(1).describe("The run's id, or its first characters"),
      step: name.describe("Include only the spans under the step with this step_id"),
      limit,
    }),
    async read({ id, ...choice }, client) {
      const { spans, ...rest } = await client.get<OtherSpans>(`/api/v1/runs/${encodeURIComponent(id)}/spans`, choice);
      return { ...rest, spans: spans.map(withoutEmptyFields) };
    },
  }),
  list_attributes: tool({
    description:
      "Lists the attribute keys that runs have, such as tenant.id, or the values of one key, with the number of runs for each. Use them in the filter where. With failed and a key, it shows which customers or regions are hit.",
    input: z.strictObject({
      key: name.describe("The key whose values to list. Leave it out to list the keys"),
      contains: name.describe("Include only the keys or values with this text"),
      ...times,
      agent,
      where,
      failed: z.boolean().optional(),
      limit,
    }),
    read: (filter, client) => client.get(filter.key ? "/api/v1/attributes/values" : "/api/v1/attributes", filter),
  }),
  list_problems: tool({
    description:
      "Lists problems, with regressed, new and rising ones first. A problem is one thing to fix: the findings of many runs with the same cause. " +
      "Each has the runs, users and cost in the time range, and when and in which release it was first seen. Pass its problem_id to get_problem, or as problem to list_runs.",
    input: problemFilterSchema.extend({
      limit,
      failed: z.boolean().optional(),
      suspect: z.boolean().optional(),
      all: z
        .boolean()
        .optional()
        .describe(problemFilterSchema.shape.all.description ?? ""),
    }),
    read: (filter, client) => client.get<ProblemList>("/api/v1/problems", filter),
  }),
  get_problem: tool({
    description:
      "Returns one problem: its impact, its likely cause, its exception and stack trace, example runs for get_run, the releases, models and attributes that set its runs apart from healthy ones, what to do about it, and its history.",
    input: z.strictObject({
      id: z.string().trim().min(1).describe("The problem's id, or at least its first six characters"),
      ...times,
      from: z
        .string()
        .optional()
        .describe("The start of the time range. By default, the last day on which it was seen"),
    }),
    async read({ id, ...range }, client) {
      const { markdown: _, ...detail } = await client.get<ProblemDetail>(`/api/v1/problems/${encodeURIComponent(id)}`, {
        ...range,
        diagnose: true,
      });
      return detail;
    },
  }),
  list_conversations: tool({
    description:
      "Lists the conversations in which a run matches the filters, with their user, turns, failed turns and cost. A turn is one run.",
    input: runFilterSchema.omit({ sort: true }).extend({ limit, ...results }),
    read: (filter, client) => client.get("/api/v1/conversations", filter),
  }),
  get_conversation: tool({
    description:
      "Returns one page of a conversation's turns in order, however far apart they are, with what was asked and answered, the cost and the findings of each. A cost with unpriced_calls is a lower bound, and an absent cost is unknown.",
    input: z.strictObject({
      id: z.string().min(1).describe("The conversation_id of one of its runs"),
      offset: z.int().min(0).default(0).describe("The number of turns to skip. Pass next_offset to get the next page"),
      limit: limit.default(10),
    }),
    async read({ id, ...page }, client) {
      const { conversation, turns } = await client.get<Conversation>(
        `/api/v1/conversations/${encodeURIComponent(id)}`,
        page,
      );
      const next = page.offset + turns.length;
      return {
        conversation,
        turns: turns.map(({ run, ...turn }) =>
          withoutEmptyFields({ ...Object.fromEntries(TURN_COLUMNS.map((name) => [name, run[name]])), ...turn }),
        ),
        next_offset: next < conversation.runs ? next : null,
      };
    },
  }),
  breakdown: tool({
    description:
      "Groups runs by an attribute such as tenant.id, or by user, agent, release, model or prompt version, and returns each group's runs, failure rate, p95 duration, tokens, cache hit rate and cost. " +
      'Use it to find who is affected or what each customer costs. The value "" stands for the runs that have none. Report the notes with the figures.',
    input: breakdownRequestSchema.extend({ limit, ...results }),
    read: (request, client) => client.get("/api/v1/breakdown", request),
  }),
  list_prompts: tool({
    description:
      "Lists the versions of the agents' system prompts, each with its agents, releases, first and last run in the time range, figures and previous version.",
    input: endedRunsSchema.extend({ limit, ...results }),
    read: (request, client) => client.get("/api/v1/prompts", request),
  }),
  get_prompt: tool({
    description:
      "Returns a prompt version's text and figures. With a baseline, it returns the figures of both and a unified diff in place of the texts. The field content says why a text is missing.",
    input: z.strictObject({
      hash: z.string().min(1).describe("A prompt_hash"),
      baseline: name.describe("The prompt_hash of the earlier version"),
      ...times,
      agent,
    }),
    async read({ hash, ...request }, client) {
      const { version, baseline, diff, warnings } = await client.get<PromptComparison>(
        `/api/v1/prompts/${encodeURIComponent(hash)}`,
        request,
      );
      if (!diff?.patch) return { version, baseline, warnings };
      return {
        version: { ...version, text: undefined },
        baseline: { ...baseline, text: undefined },
        patch: diff.patch,
        warnings,
      };
    },
  }),
  list_findings: tool({
    description:
      "Lists the newest findings across all runs. A finding is one thing that went wrong in one run, with its label, severity, blame, step and message.",
    input: z.strictObject({
      ...times,
      label: name.describe("Include only findings with this label, such as loop"),
      agent,
      source: name.describe("Where the runs came from: live (the default), trial, replay or import"),
      where,
      limit,
    }),
    read: ({ zone, ...params }, client) => query(client, "findings", params, zone),
  }),
  list_labels: tool({
    description:
      "Says how far each label can be trusted: its precision in people's reviews of this installation's findings, with a 95% interval, beside the precision that was measured on public runs. A null precision means that nobody has reviewed the label.",
    input: findingSelectionSchema,
    async read(selection, client) {
      const { labels, ...rest } = await client.get<LabelList>("/api/v1/labels", selection);
      return { ...rest, labels: labels.filter(({ findings }) => findings > 0 || selection.label !== undefined) };
    },
  }),
  list_reviews: tool({
    description:
      "Lists the findings that people have marked right or wrong, the latest first, with who did and their comment. A finding that was marked wrong does not count for its run, and list_findings leaves it out.",
    input: reviewFilterSchema.extend({ limit, correct: z.boolean().optional() }),
    read: (filter, client) => client.get("/api/v1/reviews", filter),
  }),
  list_alerts: tool({
    description:
      "Returns the alert rules that are firing, silenced, pending or unknown right now, with each alert's likely cause and impact. " +
      "It also returns the ids of the rules that are ok, the active silences, and whether notifications are being delivered.",
    input: z.strictObject({}),
    async read(_, client) {
      const { at, alerts } = await client.get<AlertList>("/api/v1/alerts");
      const { receivers } = await client.get<ReceiverList>("/api/v1/receivers");
      // The silences cannot be read while ClickHouse is down, which is when the alerts matter most.
      const stored = await client.get<SilenceList>("/api/v1/silences").catch(() => undefined);
      return {
        at,
        alerts: alerts
          .filter(({ status }) => status !== "ok")
          .map(({ id, title, severity, status, error, advice, instances }) => ({
            ...{ id, title, severity, status, error, advice },
            instances: instances.map(({ labels, state, since, text }) => ({ labels, state, since, text })),
          })),
        ok: alerts.filter(({ status }) => status === "ok").map(({ id }) => id),
        silences: stored?.silences.filter(({ state }) => state === "active") ?? null,
        receivers: receivers.map(withoutEmptyFields),
      };
    },
  }),
  alert_history: tool({
    description: "Lists when alerts began to fire and were resolved, newest first.",
    input: alertHistoryFilterSchema.extend({ limit }),
    read: (filter, client) => client.get<AlertHistory>("/api/v1/alerts/history", filter),
  }),
  list_senders: tool({
    description:
      "Says what each service and instrumentation has sent lately, what was understood, what is missing (such as usage, content or a price) and the setting that fixes it. Use it when runs, tokens, cost or content are absent or look wrong.",
    input: senderRequestSchema,
    read: (request, client) => client.get<SenderList>("/api/v1/senders", request),
  }),
  get_judge: tool({
    description:
      "Describes the judge, a model that reads a few runs and gives findings with the basis judge: its questions, its budget, and its latest calls with their cost. It reads only some runs, so its labels' counts are not rates of all runs.",
    input: z.object({}),
    read: (_, client) => client.get<JudgeStatus>("/api/v1/judge"),
  }),
  list_queries: tool({
    description:
      "Lists the built-in queries that run_query can run, with the question that each answers and its parameters.",
    input: z.strictObject({}),
    async read(_, client) {
      const { queries } = await client.get<{ queries: QueryDescription[] }>("/api/v1/queries");
      return {
        parameters: PARAMETERS,
        queries: queries.map(({ name, description, parameters }) => ({
          name,
          description,
          parameters: parameters.map((parameter) => parameter.name),
        })),
      };
    },
  }),
  run_query: tool({
    description: "Runs one of the built-in queries, such as first-causes, provider-errors, tool-errors or releases.",
    input: z.strictObject({
      name: z.string().min(1).describe("The name of a query from list_queries"),
      params: z
        .record(z.string(), z.union([z.string(), z.number(), z.array(z.string())]))
        .default({})
        .describe('The query\'s parameters, such as {"from": "2h"}'),
      zone,
    }),
    read: ({ name, params, zone }, client) => query(client, name, params, zone),
  }),
  sql: tool({
    description:
      `Runs one read-only ClickHouse query on the views ${Object.keys(VIEWS).join(", ")}. Use DESCRIBE to list a ` +
      "view's columns. Count runs with sum(sample_weight), which corrects for sampling. NULL means unknown. A number that is too long for a float is a string. Filter on source = 'live' for production traffic.",
    input: z.strictObject({ sql: z.string().min(1).describe("One read-only ClickHouse statement") }),
    read: ({ sql }, client) => client.sql(sql),
  }),
  postmortem: tool({
    description:
      "Explains each incident in a time range, in the field incidents: its start, recovery, likely cause, what was ruled out, and its impact by customer and objective. " +
      "A null cause means that it is not known. The other fields analyse one incident in depth, with related changes and example runs.",
    input: z.strictObject({
      ...times,
      agent,
      environment: name.describe("Include only the runs in this deployment environment"),
      where: runFilterSchema.shape.where,
      onset: name.describe("Analyse the incident that began nearest to this time, instead of the worst"),
      with_sql: z.boolean().default(false).describe("Whether to include the SQL query behind each figure"),
    }),
    async read({ with_sql, ...window }, client) {
      const { curves: _, sql, ...report } = await client.get<Postmortem>("/api/v1/postmortem", window);
      return with_sql ? { ...report, sql } : report;
    },
  }),
};
