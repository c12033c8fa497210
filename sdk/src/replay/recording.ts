/** The format of a recorded run, which `runlight replay` builds from the run's spans and the player reads. */
import type { Difference } from "../../../src/contract/state.ts";
import type { Message } from "../apis/messages.ts";
import type { Usage } from "../apis/reply.ts";

export interface Failure {
  /** A provider's code, or a thrown error's name and code. */
  type: string;
  message: string;
  /** The messages of a thrown error's causes. */
  cause?: string;
}

/** Something that the agent does. It matches a recorded step if all three fields match. */
export interface Action {
  kind: Step["kind"];
  name: string;
  input: object;
}

interface Recorded extends Action {
  /** Steps are numbered from 1, in the order in which they began. */
  number: number;
  /** Epoch milliseconds. */
  startedAt: number;
  endedAt: number;
  /** For a tool or an approval, the id that the model gave the call. */
  callId?: string;
}

export interface RecordedReply {
  id: string;
  model: string;
  choices: Message[];
  usage: Usage;
}

/** One HTTP attempt. */
export interface ModelStep extends Recorded {
  kind: "model";
  reply: RecordedReply;
  /** Absent if no response came. */
  status?: number;
  failure?: Failure;
  hasRetryAfter: boolean;
  isCancelled: boolean;
}

export interface ToolStep extends Recorded {
  kind: "tool";
  result?: unknown;
  failure?: Failure;
  isAsync: boolean;
}

export interface ApprovalStep extends Recorded {
  kind: "approval";
  decision: { approved: boolean; decider?: string };
}

export interface CheckStep extends Recorded {
  kind: "check";
  verdict: { passed: boolean; differences: Difference[] };
}

/** How `run` ended. */
export interface EndStep extends Recorded {
  kind: "end";
}

export type Step = ModelStep | ToolStep | ApprovalStep | CheckStep | EndStep;

export interface Recording {
  steps: Step[];
  liveModel: boolean;
  allowLiveTools: boolean;
}

export const RECORDING_FILE = "recording.json";

const NOUNS = { model: "model call", tool: "tool", approval: "approval of", check: "check", end: "end of run" };

export const titleOf = ({ kind, name }: Action): string => `${NOUNS[kind]} ${name}`.trim();

/** Whether a replay must repeat this step. With a live model, only tools, approvals and the ending are compared. */
export const isExpected = ({ kind }: Step, liveModel: boolean): boolean =>
  !liveModel || (kind !== "model" && kind !== "check");

/**
 * The error's code is not compared, because a provider may send it in either of two fields and a client reads only one.
 */
export function endingOf(type: string | undefined, message: string | undefined, isCancelled: boolean): object {
  return { ending: type?.split(" ")[0] ?? (isCancelled ? "cancelled" : "normal"), ...(message && { message }) };
}
