import type { ErrorReport } from "../contract/error-classes.ts";
import type { AgentChat } from "./agent-chat.ts";
import type { Message } from "./message.ts";
import type { Step, Usage } from "./step.ts";

export const SOURCES = ["live", "trial", "replay", "import"] as const;
export type Source = (typeof SOURCES)[number];
export const ENDINGS = ["normal", "error", "limit", "cancelled", "waiting", "abandoned", "open"] as const;
export type Ending = (typeof ENDINGS)[number];

/** People's feedback on a run. Times are summed, and the latest rating and override replace earlier ones. */
export interface Feedback {
  rating: number | null;
  overridden: boolean | null;
  reviewMs: number | null;
  fixMs: number | null;
  switchMs: number | null;
}

/** A question that the judge answered with yes, and its evidence. The keys are a part of the stored format. */
export interface Judgement {
  label: string;
  severity: "info" | "warning" | "error";
  stepId: string;
  quote: string;
  reason: string;
  /** `""` for a built-in question. */
  question: string;
  model: string;
}

/** What was wrong with the telemetry itself. */
export const FLAWS = [
  "bad_time",
  "bad_usage",
  "cut_attributes",
  "cut_content",
  "dropped_attributes",
  "too_many_records",
] as const;
export type Flaw = (typeof FLAWS)[number];

/** What ties a run to the runs of other traces. */
export interface RunLinks {
  /** A run that has resumed and ended seeks a `missing_part`: a trace from within its time that has not arrived yet. */
  seeks: "resumption" | "missing_part" | "caller" | "";
  /** The keys that it seeks. */
  keys: string[];
  /** The keys of the calls and approvals that it completes, and that began before it. */
  carried: string[];
  /** The runs of other traces that are part of this one. */
  joined: { traceId: string; runId: string }[];
}

/**
 * One run of an agent as ordered steps, before the detectors see it. Null means unknown, as does `""` in a name or id.
 */
export interface Run {
  id: string;
  traceId: string;
  externalId: string;
  service: string;
  environment: string;
  release: string;
  agent: string;
  source: Source;
  sampleWeight: number;
  taskId: string;
  trial: number | null;
  conversationId: string;
  userId: string;
  /** The short scalar attributes of its top agent span, of the spans above that, and of its resource. */
  attributes: Record<string, string>;

  /** Epoch milliseconds. The end is that of the agent's last activity: a later check does not move it. */
  startedAt: number;
  endedAt: number;
  durationMs: number | null;
  /** Time spent paused, or waiting for a person's approval. */
  waitingMs: number;
  /** The ending that the spans show. A detector that finds a framework's limit signal changes it to `limit`. */
  ending: Ending;
  /** The error that the run ended with, if its root or its last step failed. */
  error: ErrorReport | null;
  hasRoot: boolean;
  /** The closing message to the user, if there is one and content was captured. */
  answer: string | null;
  /** The messages of a transcript that follow its last reply. No model call read them, so no step holds them. */
  closingMessages?: Message[];
  /** Present if the run is a transcript of a chat between agents. */
  agentChat?: AgentChat;

  /** The steps are ordered by their start. */
  steps: Step[];
  usage: Usage;
  costUsd: number | null;
  /** The numbers of billable model calls that the totals leave out, wholly or in part, for lack of token counts or of a price. */
  unmeteredCalls: number;
  unpricedCalls: number;

  /** With `fingerprints`, each text was replaced by a hash, so texts can only be compared for equality. */
  content: "text" | "fingerprints" | "none";
  /** Short hashes of the first system prompt and the first set of tool definitions, which show when either changed. */
  promptHash: string;
  toolsHash: string;
  feedback: Feedback;
  /** The comments of its feedback, oldest first. They are content, so the run's row does not hold them. */
  comments: { at: number; text: string }[];
  /** Absent unless the judge has found something. */
  judgements?: Judgement[];
  dialects: string[];
  flaws: Flaw[];
  /** Absent if nothing ties the run to another trace. */
  links?: RunLinks;
}
