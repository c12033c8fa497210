import type { CostPart } from "../contract/cost.ts";
import type { Difference } from "../contract/state.ts";
import { parseJson } from "../otlp/attributes.ts";
import { type ExceptionDetail, splitEvidence } from "../problems/exception-detail.ts";
import { isFromAgent } from "../runs/agent-chat.ts";
import { isUnpriced } from "../runs/billable.ts";
import { excerptOf } from "../runs/excerpt.ts";
import type { Blame, Cluster, Severity } from "../runs/finding.ts";
import type { Message, ToolDefinition } from "../runs/message.ts";
import { retriesOf } from "../runs/retries.ts";
import type { Run } from "../runs/run.ts";
import { type Cost, costOfStep, type Step, type StepKind } from "../runs/step.ts";
import type { Sql } from "../store/read-only-sql.ts";
import type { ReviewDetail } from "./reviews/review-list.ts";
import type { RunSummary } from "./run-list.ts";

/** A row of the view `steps` without its run's columns, and the step's input and output. */
export interface StepDetail {
  step_id: string;
  parent_step_id: string;
  span_id: string;
  kind: StepKind;
  name: string;
  step_agent: string;
  started_at: string;
  /** From the run's start, since a date in JavaScript drops the microseconds. */
  offset_ms: number;
  duration_ms: number | null;
  outcome: string;
  error_class: string;
  error_type: string;
  error_message: string;
  http_status: number | null;
  retryable: boolean | null;
  retry_after_ms: number | null;
  provider: string;
  request_model: string;
  model: string;
  attempt: number | null;
  time_to_first_token_ms: number | null;
  input_tokens: number | null;
  cached_input_tokens: number | null;
  output_tokens: number | null;
  reasoning_tokens: number | null;
  cost_usd: number | null;
  cost_source: string;
  cost_is_partial: boolean;
  service_tier: string;
  /** Null if the stored cost cannot be calculated again from the spans at the current prices. */
  cost_parts: CostPart[] | null;
  effect: string;
  /** For a route, a check or an approval: see `docs/sql.md`. */
  detail: Record<string, unknown>;
  /** Null once the run's spans have expired. */
  content: StepContent | null;
}

/** All of it is untrusted text. A field is absent or null where it was not captured. */
export interface StepContent {
  /** A model call: what it saw for the first time, its reply, and the tool definitions if they changed. */
  messages?: Message[] | null;
  reply?: Message | null;
  tools?: ToolDefinition[];
  /** A tool's arguments and result, or an agent's task and answer. */
  input?: string | null;
  output?: string | null;
  call_id?: string;
  /** A check. */
  differences?: Difference[];
  explanation?: string;
}

export interface FindingDetail {
  step_id: string;
  label: string;
  cluster: Cluster;
  severity: Severity;
  basis: "fact" | "inference" | "judge";
  blame: Blame;
  is_first_cause: boolean;
  problem_id: string;
  problem_title: string;
  message: string;
  evidence: Record<string, unknown>;
  exception: ExceptionDetail | null;
  review: ReviewDetail | null;
}

export interface RunDetail {
  run: RunSummary;
  /** In the order in which they began. */
  steps: StepDetail[];
  findings: FindingDetail[];
  /** The findings that were marked wrong. */
  dismissed_findings: FindingDetail[];
  retries: RetryLoss;
  /** The user's request and the agent's final answer. Null if they were not captured, or have expired. */
  asked: string | null;
  answered: string | null;
  /** The messages at the end of a transcript that no step holds. */
  closing_messages: Message[];
  comments: { at: string; text: string }[];
  /** The traces of the other runs that declare the same id, newest first. The id itself finds only the newest run. */
  same_id_traces: string[];
  /** The caller is denied content, so the steps have none, and each message is `[hidden]`. */
  content_hidden: boolean;
}

/** The failed model calls that were retried or followed by a fallback, and what they took of the run's time and cost. */
export interface RetryLoss {
  calls: number;
  duration_ms: number;
  cost_usd: number | null;
  unpriced_calls: number;
}

/** No run has the id, or several do. */
export class RunLookupError extends Error {}

const SHORTEST_PREFIX = 6;

const ID = "{id:String}";
const IS_PREFIX = `length(${ID}) >= ${SHORTEST_PREFIX}`;
const startsInAnyCase = (column: string): string => `positionCaseInsensitiveUTF8(${column}, ${ID}) = 1`;
const equalsInAnyCase = (column: string): string =>
  `(${startsInAnyCase(column)} AND lengthUTF8(${column}) = lengthUTF8(${ID}))`;

/** Each lookup lists the ways in which an id can match, closest first. The first three use an index, and the last reads every run. */
const LOOKUPS = [
  [`run_id = ${ID}`],
  [`trace_id = lower(${ID})`],
  [`has(linked_run_ids, ${ID})`],
  [
    `external_id = ${ID} OR has(linked_trace_ids, lower(${ID}))`,
    `${IS_PREFIX} AND startsWith(run_id, ${ID})`,
    `${equalsInAnyCase("run_id")} OR ${equalsInAnyCase("external_id")}`,
    `${IS_PREFIX} AND ${startsInAnyCase("run_id")}`,
    `${IS_PREFIX} AND startsWith(trace_id, lower(${ID}))`,
  ],
];

/**
 * `id` can be a run id, a trace id, the external id of an imported transcript, or the start of a run id or a trace id.
 * Letter case matters only where it tells two runs apart.
 */
export async function findRun(sql: Sql, id: string): Promise<RunSummary> {
  for (const matches of id === "" ? [] : LOOKUPS) {
    const query = `
      SELECT *, indexOf([${matches.map((match) => `toBool(${match})`).join(", ")}], true) AS distance
      FROM runs WHERE ${matches.map((match) => `(${match})`).join(" OR ")}
      ORDER BY distance, started_at DESC LIMIT 5`;
    const purpose = matches === LOOKUPS.at(-1) ? undefined : "lookup";
    const { rows } = await sql<RunSummary & { distance: number }>(query, { id }, purpose);
    const closest = rows.flatMap(({ distance, ...run }) => (distance === rows[0]?.distance ? [run] : []));
    const [newest] = closest;
    if (newest && closest.every((run) => run.run_id === newest.run_id)) return newest;
    if (newest)
      throw new RunLookupError(`several runs match "${id}", such as ${closest.map((run) => run.run_id).join(", ")}`);
  }
  throw new RunLookupError(`no run has the id "${id}"`);
}

const OF_RUN = "WHERE trace_id = {traceId:String} AND run_id = {runId:String}";

const STEP_COLUMNS = `step_id, parent_step_id, span_id, kind, name, step_agent, started_at, duration_ms, outcome,
  error_class, error_type, error_message, http_status, retryable, retry_after_ms,
  provider, request_model, model, attempt, time_to_first_token_ms,
  input_tokens, cached_input_tokens, output_tokens, reasoning_tokens, cost_usd, cost_source, cost_is_partial,
  service_tier, effect, detail`;

const STEPS = `
  SELECT run_started_at, ${STEP_COLUMNS}, dateDiff('microsecond', run_started_at, started_at) / 1000 AS offset_ms
  FROM steps_by_run ARRAY JOIN position, ${STEP_COLUMNS}
  ${OF_RUN} ORDER BY position`;

const FINDINGS = `
  SELECT run_started_at, step_id, label, cluster, severity, basis, blame, is_first_cause, message, evidence,
    problem_id, problem_title
  FROM findings ${OF_RUN} ORDER BY position, label`;

const REVIEWS = `
  SELECT run_started_at, step_id, label, cluster, severity, basis, blame, false AS is_first_cause, message, evidence,
    '' AS problem_id, '' AS problem_title, correct, comment, reviewed_by, reviewed_at
  FROM reviews ${OF_RUN} ORDER BY position, label`;

type WithRunStart = { run_started_at: string };
type StepRow = WithRunStart & Omit<StepDetail, "detail" | "content" | "cost_parts"> & { detail: string };
type FindingRow = WithRunStart & Omit<FindingDetail, "evidence" | "exception" | "review"> & { evidence: string };

const SAME_ID_TRACES = `
  SELECT trace_id FROM runs WHERE run_id = {runId:String} AND trace_id != {traceId:String}
  ORDER BY started_at DESC LIMIT 10`;

async function sameIdTraces(sql: Sql, { trace_id: traceId, run_id: runId }: RunSummary): Promise<string[]> {
  if (runId === traceId) return [];
  const { rows } = await sql<{ trace_id: string }>(SAME_ID_TRACES, { traceId, runId }, "lookup");
  return rows.map((row) => row.trace_id);
}

const TRACE_ID = /^[0-9a-f]{32}$/;

/** The stored figures and findings of a run, with content from `reassemble`, which builds it again from its spans. */
export async function describeRun(
  sql: Sql,
  id: string,
  reassemble: (traceId: string, runId: string) => Promise<Run | null>,
  seesContent = true,
): Promise<RunDetail> {
  const loadDetails = (traceId: string, runId: string) =>
    Promise.all([
      sql<StepRow>(STEPS, { traceId, runId }, "lookup"),
      sql<FindingRow>(FINDINGS, { traceId, runId }, "lookup"),
      sql<FindingRow & ReviewDetail>(REVIEWS, { traceId, runId }, "lookup"),
      reassemble(traceId, runId),
    ]);
  // Most runs have their trace's id, so their steps and findings are loaded while the run is looked up.
  const [run, prefetched] = await Promise.all([findRun(sql, id), TRACE_ID.test(id) ? loadDetails(id, id) : null]);
  const isPrefetched = prefetched && run.trace_id === id && run.run_id === id;
  const [steps, findings, reviews, whole] = isPrefetched ? prefetched : await loadDetails(run.trace_id, run.run_id);
  const assembled = seesContent ? whole : null;

  // A run can be stored twice for a while, if two collectors disagree on its start time.
  const ofThisRun = <Row extends WithRunStart>(rows: Row[]) =>
    rows.flatMap(({ run_started_at, ...row }) => (run_started_at === run.started_at ? [row] : []));
  const contents = contentsOf(assembled?.steps ?? []);
  const costs = new Map(whole?.steps.map((step) => [step.id, costOfStep(step)]));
  const object = (json: string) => (parseJson(json) ?? {}) as Record<string, unknown>;
  const details = ofThisRun(steps.rows).map((step) => ({
    ...step,
    cost_parts: partsOf(step, costs.get(step.step_id)),
    detail: object(step.detail),
    content: contents.get(step.step_id) ?? null,
  }));
  const reviewed = ofThisRun(reviews.rows).map(({ correct, comment, reviewed_by, reviewed_at, ...finding }) => ({
    ...finding,
    review: { correct, comment, reviewed_by, reviewed_at },
  }));
  const withReview = ofThisRun(findings.rows).map((finding) => ({
    ...finding,
    review:
      reviewed.find(({ step_id, label }) => step_id === finding.step_id && label === finding.label)?.review ?? null,
  }));
  const withEvidence = (finding: (typeof withReview)[number]) => ({
    ...finding,
    ...splitEvidence(object(finding.evidence)),
  });
  const excerpt = assembled && excerptOf(assembled);
  const hasSpeakers = hasAgentMessages(assembled?.steps ?? []);
  return {
    run,
    steps: details,
    findings: withReview.map(withEvidence),
    dismissed_findings: reviewed.filter(({ review }) => !review.correct).map(withEvidence),
    retries: retryLossOf(run, details),
    asked: excerpt?.asked ?? null,
    answered: excerpt?.answered ?? null,
    closing_messages: (assembled?.closingMessages ?? []).filter(
      (message) => message.role !== "tool" && !isFromAgent(message, hasSpeakers),
    ),
    comments: (assembled?.comments ?? []).map(({ at, text }) => ({ at: new Date(at).toISOString(), text })),
    content_hidden: !seesContent,
    same_id_traces: await sameIdTraces(sql, run),
  };
}

/** The prices may have changed since the step was stored, and parts that add up to another figure would mislead. */
function partsOf({ cost_usd }: Pick<StepDetail, "cost_usd">, cost: Cost | null | undefined): CostPart[] | null {
  return cost?.parts.length && cost_usd !== null && Math.abs(cost.usd - cost_usd) < 1e-12 ? cost.parts : null;
}

function retryLossOf(run: RunSummary, steps: StepDetail[]): RetryLoss {
  const attempts = steps.map((step) => ({
    step,
    kind: step.kind,
    parentId: step.parent_step_id,
    startedAt: step.offset_ms,
    durationMs: step.duration_ms,
    error: step.outcome === "error",
  }));
  const failures = retriesOf(attempts).map(([failure]) => failure.step);
  const costs = failures.flatMap(({ cost_usd }) => cost_usd ?? []);
  return {
    calls: failures.length,
    duration_ms: run.retry_ms,
    cost_usd: costs.length > 0 ? costs.reduce((sum, cost) => sum + cost) : null,
    unpriced_calls: failures.filter(isUnpriced).length,
  };
}

/** Whether a transcript's named user messages became steps. Each is then shown there, and not again as an input. */
const hasAgentMessages = (steps: Step[]): boolean =>
  steps.some(({ kind, spanId, id }) => kind === "other" && spanId === "" && /^m\d/.test(id));

function contentsOf(steps: Step[]): Map<string, StepContent> {
  const seenDefinitions = new Set<ToolDefinition[]>();
  const ifNew = (tools: ToolDefinition[] | null) =>
    tools && !seenDefinitions.has(tools) && seenDefinitions.add(tools) ? tools : undefined;
  const hasSpeakers = hasAgentMessages(steps);
  const withoutSteps = (messages: Message[] | null) =>
    messages?.filter((one) => !isFromAgent(one, hasSpeakers)) ?? null;
  const contentOf = (step: Step): StepContent => {
    switch (step.kind) {
      case "model":
        return { messages: withoutSteps(step.input), reply: step.output, tools: ifNew(step.tools) };
      case "tool":
        return { input: step.arguments, output: step.result, call_id: step.callId };
      case "agent":
        return { input: step.input, output: step.output };
      case "check":
        return { differences: step.differences, explanation: step.score?.explanation };
      case "retrieval":
      case "other":
        return { output: step.output };
      default:
        return {};
    }
  };
  return new Map(steps.map((step) => [step.id, contentOf(step)]));
}
