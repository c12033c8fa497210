import type { ItemisedCost } from "../contract/cost.ts";
import type { ErrorDiagnosis, ErrorReport } from "../contract/error-classes.ts";
import type { Difference } from "../contract/state.ts";
import type { Message, ToolDefinition } from "./message.ts";

/** One action in a run, however many records report it. Null means unknown, as does `""` in a name or id. */
export type Step = AgentStep | ModelStep | ToolStep | RouteStep | CheckStep | ApprovalStep | PlainStep;
export type StepKind = Step["kind"];

interface StepBase {
  /** The id is unique in the run, and stays the same when the run is assembled again. */
  id: string;
  /** The nearest enclosing step. */
  parentId: string;
  /** `""` if the step was inferred from messages. */
  spanId: string;
  name: string;
  /** The agent that took the step, which may be a sub-agent of the run's. */
  agent: string;
  /** Epoch milliseconds, with a fraction. */
  startedAt: number;
  durationMs: number | null;
  error: ErrorReport | null;
}

/** Input includes cache reads and writes, writes include the one-hour ones, and output includes reasoning. */
export interface Usage {
  input: number | null;
  cacheRead: number | null;
  cacheWrite: number | null;
  cacheWriteHour: number | null;
  output: number | null;
  reasoning: number | null;
}

/** A cost that the sender stated has no parts. */
export interface Cost extends ItemisedCost {
  source: "operator" | "billed" | "list" | "emitter";
}

export interface Spending {
  usage: Usage;
  cost: Cost | null;
}

export interface Limits {
  steps?: number;
  tokens?: number;
  costUsd?: number;
  durationMs?: number;
}

export interface AgentStep extends StepBase {
  kind: "agent";
  /** The agent's task and its answer, if the span reports them. */
  input: string | null;
  output: string | null;
  /** What the application declared for this agent and the steps below it. */
  limits: Limits;
  allowedTools: string[] | null;
  limitReached: "steps" | "tokens" | "cost" | "duration" | null;
  /** Present if the agent's own usage counts in the run's totals, because no model call is reported below it. */
  spending?: Spending;
}

export type FinishReason = "stop" | "tool_call" | "length" | "content_filter" | "refusal" | "error" | "cancelled" | "";

export interface ModelStep extends StepBase {
  kind: "model";
  error: (ErrorReport & ErrorDiagnosis) | null;
  operation: "chat" | "embeddings";
  provider: string;
  /** The server that was called. */
  host: string;
  /** The gateway that the call went through, such as `litellm`, and whether the gateway itself rejected the call. */
  gateway: string;
  failedAtGateway: boolean;
  requestModel: string;
  /** The model that answered or, if that is unknown, the requested model. */
  model: string;
  responseId: string;
  /** `""` for the standard tier, and if none was reported. */
  serviceTier: string;
  usage: Usage;
  cost: Cost | null;
  timeToFirstTokenMs: number | null;
  finishReason: FinishReason;
  /** The finish reason, as the provider gave it. */
  rawFinishReason: string;
  /**
   * What the model saw for the first time in this call: the whole input on an agent's first call, and afterwards what
   * came since the last assistant message. Null if content was not captured.
   */
  input: Message[] | null;
  /** The size of the whole input as sent, which shows when the history was truncated. */
  inputBytes: number | null;
  output: Extract<Message, { role: "assistant" }> | null;
  /** The tools that the model was given, or null if not reported. Steps with the same tools share one array. */
  tools: ToolDefinition[] | null;
  wantsJson: boolean;
  contextWindow: number | null;
  /** The attempt's number, starting at 1, if the sender reports it. */
  attempt: number | null;
  /** The share of the provider's rate limits that was left, from 0 to 1. */
  requestsHeadroom: number | null;
  tokensHeadroom: number | null;
}

export interface ToolStep extends StepBase {
  kind: "tool";
  callId: string;
  /** The id of the model step that requested the tool, or `""` if no request was seen. */
  requestedBy: string;
  /** False when nothing shows that the request was carried out: no span and no result. */
  answered: boolean;
  arguments: string | null;
  result: string | null;
  /** Present if the sender reports the result's size. */
  resultBytes?: number;
  effect: "read" | "write" | "";
  needsApproval: boolean;
  /** Field paths that broke a schema which the sender checked itself. */
  invalidArguments: string[];
  invalidResult: string[];
  /** Absent if the tool's span has no outgoing request or query below it. */
  dependency?: Dependency;
}

/** A server that a tool called, with the time that it took and whether its last answer was an error. */
export interface Dependency {
  address: string;
  durationMs: number;
  failed: boolean;
}

export interface RouteStep extends StepBase {
  kind: "route";
  candidates: string[];
  failed: string[];
  /** `""` when no candidate answered. */
  chosen: string;
  reason: string;
}

/** A state check, a plain one, or an outside evaluator's score. */
export interface CheckStep extends StepBase {
  kind: "check";
  /** Null for a score that neither its label nor the policy turns into a pass or a fail. */
  passed: boolean | null;
  constraint: boolean;
  differences: Difference[];
  score: { value: number | null; label: string; explanation: string } | null;
}

/** `name` is the tool that needs the approval, and the duration is the time spent waiting. */
export interface ApprovalStep extends StepBase {
  kind: "approval";
  decision: "pending" | "approved" | "refused";
  decider: string;
  /** False where a rule or a setting decided. */
  byPerson: boolean;
  /** The id of the tool step that needed this approval, if known. */
  toolStepId: string;
}

/** The name of the step by which an agent reports that it found itself in a loop. Its output is the kind of loop. */
export const LOOP_DETECTED = "loop_detected";

export interface PlainStep extends StepBase {
  kind: "retrieval" | "other";
  output: string | null;
}

export const costOfStep = (step: Step): Cost | null =>
  step.kind === "model" ? step.cost : step.kind === "agent" ? (step.spending?.cost ?? null) : null;
