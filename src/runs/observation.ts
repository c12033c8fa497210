import type { ErrorReport } from "../contract/error-classes.ts";
import type { Difference } from "../contract/state.ts";
import type { HostedToolUses, TokenUsage } from "../contract/usage.ts";
import type { Message, ToolDefinition } from "./message.ts";
import type { Feedback, Flaw, Judgement, Source } from "./run.ts";
import type { AgentStep, ApprovalStep, CheckStep, Limits } from "./step.ts";

/**
 * One span or log record in canonical form. Fields that the record does not have are left out.
 *
 * Observations are stored as JSON, and the `messages` view reads them. Every key and string value in this file is
 * therefore part of the stored format, and must not be renamed.
 */
export type Observation = CommonFields & KindFields;
export type ObservationOf<Kind extends KindFields["kind"]> = CommonFields & Extract<KindFields, { kind: Kind }>;

/** The fields that every observation has, whatever its kind. */
export interface CommonFields {
  /** The `READER_VERSION` that read it. */
  version: number;
  /** The span's id, or a hash of a log record. */
  id: string;
  log?: true;
  /** The parent span, or the span that a log record was written in. */
  parent?: string;
  /** The parent is in another service. */
  remote?: true;
  /** The span itself carries `runlight.run.id`, and not only its resource. */
  opensRun?: true;
  /** The observation was inferred from a transcript's message, and has no record of its own. */
  inferred?: true;
  /** A later prompt has ended the turn that this prompt opened. */
  superseded?: true;
  /** Present if the record is from another trace than its run. The analysis sets it, and it is never stored. */
  joined?: Join;
  /** Orders records that have the same time. */
  sequence?: number;
  name: string;
  scope: string;
  dialect: string;
  /** Epoch milliseconds. */
  start?: number;
  end?: number;
  error?: ErrorReport;
  /** The exception that a log record reports. The application may have handled it. */
  logged?: ErrorReport;
  /** The operation stopped early without failing: its caller cancelled it, or it paused for a person. */
  stopped?: "cancelled" | "waiting";
  /** The tool calls that it paused to have approved, and that have no span. */
  heldCalls?: { callId?: string; tool: string }[];
  /** The run's metadata, as far as this record and its resource give it. */
  facts: RunMetadata;
  /** The record's own attributes that can become attributes of a run. */
  attributes?: AttributeSet;
  /** The same for its resource. Every record repeats them, so most stored observations hold only the hash. */
  resource?: AttributeSet;
  resourceHash?: string;
  /** What was wrong with the record itself. */
  flaws?: Flaw[];
  /** Content was left out that depth `whole` would read. */
  partial?: true;
}

/** Says that a run of one trace is part of a run of another. */
export interface Join {
  /** The run that the record would be in by itself. */
  traceId: string;
  runId: string;
  into: { traceId: string; runId: string };
  /** How many times the run had resumed by then. */
  resumptions: number;
  /** For a gateway's report of a call, the caller's record of that call. */
  below?: string;
}

/** An empty value stands for one that was too long. It still hides the value of a span that is farther away. */
export type AttributePair = [key: string, value: string];

export interface AttributeSet {
  pairs: AttributePair[];
  /** An attribute was left out because of a limit. */
  cut?: true;
}

/** What a record says about the run that it belongs to. */
export interface RunMetadata {
  runId?: string;
  externalId?: string;
  service?: string;
  environment?: string;
  release?: string;
  source?: Source;
  sampleWeight?: number;
  taskId?: string;
  trial?: number;
  conversationId?: string;
  userId?: string;
  ending?: "normal" | "error" | "limit" | "cancelled" | "waiting" | "abandoned";
  fingerprints?: true;
  limits?: Limits;
  allowedTools?: string[];
  limitReached?: NonNullable<AgentStep["limitReached"]>;
}

/** The fields that depend on an observation's kind. */
export type KindFields =
  | AgentFields
  | ModelFields
  | ToolFields
  | RouteFields
  | CheckFields
  | ApprovalFields
  | FeedbackFields
  | PlainFields
  | ContainerFields
  | MessageFields
  | HistoryFields;

/** The sender's `total` is stored only if it has tokens that are in neither the input nor the output. */
export type TokenCounts = TokenUsage & { total?: number };
export type AssistantMessage = Extract<Message, { role: "assistant" }>;

interface AgentAttribution {
  /** The agent that the record names as its own. */
  agent?: string;
}

/**
 * The tool definitions that a model was given, stored under the key `offer`. Every call repeats them, so most
 * observations hold only the hash.
 */
export interface ToolSet {
  hash: string;
  tools?: ToolDefinition[];
}

export interface AgentFields extends AgentAttribution {
  kind: "agent";
  input?: string;
  output?: string;
  offer?: ToolSet;
  /** This usage is counted only if the agent reports no model call. */
  usage?: TokenCounts;
  provider?: string;
  model?: string;
  estimatedUsd?: number;
}

export interface ModelFields extends AgentAttribution {
  kind: "model";
  embeddings?: true;
  /** The record reports the end of a call that an earlier record opened. */
  continues?: true;
  /** `usage` may include that of the earlier calls of the same tool loop. */
  runningTotal?: true;
  /** The input was put together from log events whose order is not known. */
  unordered?: true;
  provider?: string;
  /** The server that was called. */
  host?: string;
  gateway?: string;
  failedAtGateway?: boolean;
  requestModel?: string;
  model?: string;
  responseId?: string;
  usage?: TokenCounts;
  /** The tier that served the call, as the provider gave it. */
  serviceTier?: string;
  hostedTools?: HostedToolUses;
  /** What the provider or gateway charged. It wins over the list price, which `estimatedUsd` does not. */
  billedUsd?: number;
  estimatedUsd?: number;
  timeToFirstTokenMs?: number;
  /** The finish reason, as the provider gave it. */
  finish?: string;
  /** All input messages or, if `partial` is set, the last assistant turn and what follows it. */
  input?: Message[];
  inputBytes?: number;
  output?: AssistantMessage;
  offer?: ToolSet;
  wantsJson?: true;
  attempt?: number;
  /** When each attempt began, if the record covers several. */
  attemptStarts?: number[];
  requestsHeadroom?: number;
  tokensHeadroom?: number;
}

export interface ToolFields extends AgentAttribution {
  kind: "tool";
  /** The record reports the result of a call that an earlier record with the same call id opened. */
  continues?: true;
  /** The emitter that ran the tool is a version that reports running totals on the calls around it. */
  runningTotal?: true;
  tool: string;
  callId?: string;
  arguments?: string;
  result?: string;
  resultBytes?: number;
  effect?: "read" | "write";
  needsApproval?: true;
  invalidArguments?: string[];
  invalidResult?: string[];
  /** A decision that the tool's own record reports. */
  approval?: ApprovalDecision;
}

export interface RouteFields {
  kind: "route";
  candidates: string[];
  failed: string[];
  chosen?: string;
  reason?: string;
}

/** The run or the model response that a check or feedback refers to. */
interface AnnotationTarget {
  targetRunId?: string;
  responseId?: string;
}

export interface CheckFields extends AnnotationTarget {
  kind: "check";
  check: string;
  passed?: boolean;
  constraint?: true;
  differences?: Difference[];
  score?: NonNullable<CheckStep["score"]>;
}

export interface FeedbackFields extends AnnotationTarget {
  kind: "feedback";
  feedback: { [Key in keyof Feedback]?: NonNullable<Feedback[Key]> };
  comment?: string;
  judgement?: Judgement;
}

export type ApprovalDecision = Pick<ApprovalStep, "decision" | "decider" | "byPerson">;

export interface ApprovalFields extends ApprovalDecision {
  kind: "approval";
  tool: string;
  approvalId?: string;
  callId?: string;
  /** Present if the record is the span of a tool that the framework held back. */
  arguments?: string;
}

export interface PlainFields extends AgentAttribution {
  kind: "retrieval" | "other";
  output?: string;
}

/**
 * A record that is not a step, such as an HTTP span or a framework's internal span. It is stored with the kind `frame`.
 * It keeps the tree connected, and may hold details of the steps around it.
 */
export interface ContainerFields extends AgentAttribution {
  kind: "frame";
  /** The reply of the last model call among its children. */
  reply?: AssistantMessage;
  offer?: ToolSet;
  /** The provider of the session's later calls. */
  provider?: string;
  /** The server that an outgoing request or query went to. */
  host?: string;
}

/** A log record that holds one message of the model call that it was written in. */
export interface MessageFields {
  kind: "message";
  side: "input" | "output";
  messages: Message[];
  finish?: string;
}

/** A conversation, or one part of it, whose messages are the only record of its steps. */
export interface HistoryFields {
  kind: "history";
  /** The index that its first message has in the conversation. */
  offset: number;
  model?: string;
  /** One entry for each message as sent, because one sent message can become several canonical ones. */
  turns?: Message[][];
}
