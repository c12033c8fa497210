import { shapesOf } from "../detectors/context/result-shape.ts";
import type { EvaluatedRun, Finding } from "../runs/finding.ts";
import { retryMs } from "../runs/retries.ts";
import type { Run } from "../runs/run.ts";
import type { ModelStep, Step } from "../runs/step.ts";
import type { RunTexts } from "../search/run-texts.ts";
import {
  array,
  bool,
  type Field,
  field,
  float64,
  lowCardinality,
  nullable,
  string,
  stringMap,
  type Type,
  time,
  uint8,
  uint32,
  uint64,
} from "./native/rows.ts";
import { REVIEW_FIELDS } from "./review-columns.ts";

/** What makes one row of `stored_runs` replace another. Times are epoch milliseconds. */
export interface RunKey {
  runId: string;
  traceId: string;
  /** Only its hour counts. */
  startedAt: number;
  /** The newest arrival that the analysis saw. */
  receivedAt: number;
  /** The database's clock, in microseconds, just before the analysis read the trace. */
  version: number;
}

export interface RunRow extends RunKey, EvaluatedRun {
  /** How many records the analysis saw. If fewer are there later, some have expired. */
  traceRecords: number;
}

const MESSAGE_LENGTH = 2000;
/** The characters of stack traces that a run's row holds, besides that of its first cause. */
const STACKS_LENGTH = 64_000;

const keyFields = (deleted: 0 | 1): Field<RunKey>[] => [
  field("run_id", string, (key) => key.runId),
  field("trace_id", string, (key) => key.traceId),
  field("started_at", time, (key) => key.startedAt),
  field("received_at", time, (key) => key.receivedAt),
  field("version", uint64, (key) => key.version),
  field("is_deleted", uint8, () => deleted),
];

export const TOMBSTONE_FIELDS = keyFields(1);

export const TEXT_FIELDS: Field<RunTexts>[] = [
  field("texts", array(string), (found) => found.texts),
  field("text_kinds", array(lowCardinality), (found) => found.kinds),
  field("text_positions", array(uint32), (found) => found.positions),
  field("text_count", nullable(uint32), (found) => found.texts.length),
];

const ofRun = <Value>(name: string, type: Type<Value>, get: (run: Run) => Value) =>
  field(name, type, (row: RunRow) => get(row.run));
const ofRow = <Value>(name: string, type: Type<Value>, get: (row: RunRow) => Value) => field(name, type, get);
const ofFindings = (name: string, type: Type<string>, get: (finding: Finding) => string) =>
  ofRow(`finding.${name}`, array(type), (row) => row.findings.map(get));

const ofProblems = (name: string, type: Type<string>, get: (finding: Finding) => string) =>
  ofRow(`problem_${name}`, array(type), (row) => oneForEachProblem(row).map(get));

const countSteps = ({ steps }: Run, kind: Step["kind"]): number =>
  steps.reduce((count, step) => (step.kind === kind ? count + 1 : count), 0);

function modelNames({ steps }: Run, nameOf: (step: ModelStep) => string): string[] {
  const names = new Set<string>();
  for (const step of steps) if (step.kind === "model") names.add(nameOf(step));
  names.delete("");
  return [...names];
}

/** The views rely on the first cause's problem being the first. */
function oneForEachProblem({ findings, firstCause }: RunRow): Finding[] {
  if (findings.length <= 1) return findings;
  const seen = new Set<string>();
  return [firstCause ?? [], findings].flat().filter(({ problem }) => seen.size < seen.add(problem.id).size);
}

/** Each finding's step, counted from 1; 0 where it has none. */
function stepPositions({ run, findings }: RunRow): number[] {
  if (findings.length === 0) return [];
  const positions = new Map(run.steps.map((step, index) => [step.id, index + 1]));
  return findings.map((finding) => positions.get(finding.stepId) ?? 0);
}

function evidenceTexts({ findings, firstCause }: RunRow): string[] {
  let room = STACKS_LENGTH;
  return findings.map((finding) => {
    const { evidence, exception } = finding;
    if (!exception) return JSON.stringify(evidence);
    const fits = finding === firstCause || exception.stack.length <= room;
    if (fits && finding !== firstCause) room -= exception.stack.length;
    return JSON.stringify({ ...evidence, exception: fits ? exception : { ...exception, stack: "" } });
  });
}

/** All but the steps, which `StepColumns` has, and the texts. */
export const RUN_FIELDS: Field<RunRow>[] = [
  ...keyFields(0),
  ofRun("ended_at", time, (run) => run.endedAt),
  ofRun("duration_ms", nullable(float64), (run) => run.durationMs),
  ofRun("waiting_ms", float64, (run) => run.waitingMs),
  ofRun("retry_ms", float64, (run) => retryMs(run.steps)),
  ofRun("service", lowCardinality, (run) => run.service),
  ofRun("environment", lowCardinality, (run) => run.environment),
  ofRun("release", lowCardinality, (run) => run.release),
  ofRun("agent", lowCardinality, (run) => run.agent),
  ofRun("source", lowCardinality, (run) => run.source),
  ofRun("sample_weight", float64, (run) => run.sampleWeight),
  ofRun("external_id", string, (run) => run.externalId),
  ofRun("task_id", string, (run) => run.taskId),
  ofRun("trial", nullable(uint32), (run) => run.trial),
  ofRun("conversation_id", string, (run) => run.conversationId),
  ofRun("user_id", string, (run) => run.userId),
  ofRun("attributes", stringMap, (run) => run.attributes),
  ofRun("models", array(lowCardinality), (run) => modelNames(run, (step) => step.model)),
  ofRun("request_models", array(lowCardinality), (run) => modelNames(run, (step) => step.requestModel || step.model)),
  ofRow("trace_records", uint32, (row) => row.traceRecords),
  ofRun("step_count", uint32, (run) => run.steps.length),
  ofRun("model_calls", uint32, (run) => countSteps(run, "model")),
  ofRun("tool_calls", uint32, (run) => countSteps(run, "tool")),
  ofRun("unmetered_calls", uint32, (run) => run.unmeteredCalls),
  ofRun("unpriced_calls", uint32, (run) => run.unpricedCalls),
  ofRun("input_tokens", nullable(uint64), (run) => run.usage.input),
  ofRun("cached_input_tokens", nullable(uint64), (run) => run.usage.cacheRead),
  ofRun("cache_write_tokens", nullable(uint64), (run) => run.usage.cacheWrite),
  ofRun("output_tokens", nullable(uint64), (run) => run.usage.output),
  ofRun("reasoning_tokens", nullable(uint64), (run) => run.usage.reasoning),
  ofRun("cost_usd", nullable(float64), (run) => run.costUsd),
  ofRow("labels", array(lowCardinality), (row) => [...new Set(row.findings.map((finding) => finding.label))]),
  ofRow("ending", lowCardinality, (row) => row.ending),
  ofRow("verdict", lowCardinality, (row) => row.verdict),
  ofRow("failed", bool, (row) => row.failed),
  ofRow("suspect", bool, (row) => row.suspect),
  ofRow("first_cause", lowCardinality, (row) => row.firstCause?.label ?? ""),
  ofRow("first_cause_cluster", lowCardinality, (row) => row.firstCause?.cluster ?? ""),
  ofRow("first_cause_step_id", string, (row) => row.firstCause?.stepId ?? ""),
  ofRow("blame", lowCardinality, (row) => row.firstCause?.blame ?? ""),
  ofRun("has_root", bool, (run) => run.hasRoot),
  ofRun("content", lowCardinality, (run) => run.content),
  ofRun("has_tool_definitions", bool, (run) => run.steps.some((step) => step.kind === "model" && step.tools !== null)),
  ofRun("prompt_hash", string, (run) => run.promptHash),
  ofRun("tools_hash", string, (run) => run.toolsHash),
  ofRun("dialects", array(lowCardinality), (run) => run.dialects),
  ofRun("flaws", array(lowCardinality), (run) => run.flaws),
  ofRun("seeks", lowCardinality, (run) => run.links?.seeks ?? ""),
  ofRun("sought_keys", array(string), (run) => run.links?.keys ?? []),
  ofRun("carried_keys", array(string), (run) => run.links?.carried ?? []),
  ofRun("linked_trace_ids", array(string), (run) => run.links?.joined.map(({ traceId }) => traceId) ?? []),
  ofRun("linked_run_ids", array(string), (run) => run.links?.joined.map(({ runId }) => runId) ?? []),
  ofRun("rating", nullable(float64), (run) => run.feedback.rating),
  ofRun("overridden", nullable(bool), (run) => run.feedback.overridden),
  ofRun("review_ms", nullable(float64), (run) => run.feedback.reviewMs),
  ofRun("fix_ms", nullable(float64), (run) => run.feedback.fixMs),
  ofRun("switch_ms", nullable(float64), (run) => run.feedback.switchMs),
  ofFindings("step_id", string, (finding) => finding.stepId),
  ofFindings("label", lowCardinality, (finding) => finding.label),
  ofFindings("cluster", lowCardinality, (finding) => finding.cluster),
  ofFindings("severity", lowCardinality, (finding) => finding.severity),
  ofFindings("basis", lowCardinality, (finding) => finding.basis),
  ofFindings("blame", lowCardinality, (finding) => finding.blame),
  ofRow("finding.step_index", array(uint32), stepPositions),
  ofRow("finding_problem_ids", array(lowCardinality), (row) => row.findings.map(({ problem }) => problem.id)),
  ofProblems("ids", lowCardinality, ({ problem }) => problem.id),
  ofProblems("labels", lowCardinality, ({ label }) => label),
  ofProblems("blames", lowCardinality, ({ blame }) => blame),
  ofProblems("names", lowCardinality, ({ problem }) => problem.name),
  // These may quote content, and expire with it; a part of a Nested column cannot be emptied alone.
  ofRun("step_error_messages", array(string), (run) =>
    run.steps.map((step) => step.error?.message.slice(0, MESSAGE_LENGTH) ?? ""),
  ),
  ofProblems("titles", string, ({ problem }) => problem.title),
  ofProblems("groupings", string, ({ problem: { template, components } }) => JSON.stringify({ template, components })),
  ofRun("tool_shapes", array(string), (run) => [...shapesOf(run).byEntry.keys()]),
  ofRow("finding_messages", array(string), (row) => row.findings.map((finding) => finding.message)),
  ofRow("finding_evidence", array(string), evidenceTexts),
  ...REVIEW_FIELDS,
];
