/**
 * What the store knows about each sender, which is one instrumentation scope of one service. `src/store/senders.ts`
 * loads it, and the rest of this folder draws the conclusions. Times are epoch milliseconds.
 */
import type { Ending, Run } from "../runs/run.ts";

export interface Evidence {
  /** The range of arrival times that was read. */
  from: number;
  to: number;
  /** The range that was asked for held too many records, so `from` is later. */
  isShortened: boolean;
  /** Senders beyond the limit are left out. */
  hasMoreSenders: boolean;
  senders: SenderEvidence[];
}

export interface Arrivals {
  service: string;
  scope: string;
  /** The scope's version in its latest record. */
  version: string;
  firstSeen: number;
  lastSeen: number;
  spans: number;
  logs: number;
  /** How many records were read as each kind. `other` is any other step, a message or a transcript. */
  model: number;
  tool: number;
  agent: number;
  other: number;
  /** Records that an earlier release stored without their kind. */
  unclassified: number;
  /** The attribute keys of the records that were read as nothing. */
  unreadKeys: string[];
}

export interface SenderEvidence extends Arrivals {
  /** The latest traces in which the sender reported an agent, a model call or a tool call. */
  traces: SampledTrace[];
  suspectedCalls: SuspectedCalls[];
}

export interface SampledTrace {
  /** The sender's own records of model calls. `id` is the start of the id that their step would have. */
  calls: { id: string; isSpan: boolean; isParentless: boolean }[];
  /** The attribute keys of those records, and whether the sender dropped some to stay within its limits. */
  callKeys: string[];
  droppedAttributes: boolean;
  /** Empty until the trace has been analysed. */
  runs: SampledRun[];
}

export interface SampledRun {
  /** A run can have several traces, and has the same key in each. */
  key: string;
  startedAt: number;
  ending: Ending;
  hasRoot: boolean;
  hasAgent: boolean;
  hasTokens: boolean;
  content: Run["content"];
  dialects: string[];
  calls: SampledCall[];
}

export interface SampledCall {
  id: string;
  model: string;
  outcome: string;
  input: number | null;
  cached: number | null;
  output: number | null;
  /** `""` if the call has no cost. */
  costSource: string;
  /** The cost leaves out a part that has no price. */
  isCostPartial: boolean;
}

/**
 * Why a record looks like a model call: it has token counts, it names a model beside a prompt, it is an HTTP request to
 * a model's API, or it is a message that was logged during a call.
 */
export type Sign = "tokens" | "model" | "request" | "message";

/** Records with one sign, in traces where no record was read as a model call. */
export interface SuspectedCalls {
  sign: Sign;
  signal: "span" | "log";
  hasTrace: boolean;
  /** They arrived long enough ago for the rest of their trace to have followed. */
  isSettled: boolean;
  records: number;
  names: string[];
  keys: string[];
  /** The runs of each of their latest traces. */
  traces: SampledRun[][];
}
