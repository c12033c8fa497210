import { excerptOf } from "../runs/excerpt.ts";
import type { ToolDefinition } from "../runs/message.ts";
import type { Ending, Run } from "../runs/run.ts";
import { type ChatMessage, chatMessagesOf } from "./run-messages.ts";
import { type ReviewedRun, type Truth, truthOf } from "./truth.ts";

/** It has no `task_id`, so that each line is a task of its own for `runlight trials`. */
export interface ReviewedTranscript {
  id: string;
  agent?: string;
  model?: string;
  release?: string;
  started_at: string;
  attributes: Record<string, string>;
  /** What the user asked for. */
  input?: string;
  tools?: Record<string, unknown>[];
  messages: ChatMessage[];
  ending?: Exclude<Ending, "open">;
  /** The error that the run ended with. */
  error?: string;
  /** The verdict of the run's checks. */
  success?: boolean;
  truth: Truth;
}

/** The stored ending counts, because a detector can have corrected the one that the spans show. */
export type StoredResult = ReviewedRun & { ending: Ending };

/** Returns null for a run that was recorded without its text. */
export function reviewedTranscript(id: string, run: Run, reviewed: StoredResult): ReviewedTranscript | null {
  const messages = run.content === "text" ? chatMessagesOf(run) : [];
  if (messages.length === 0) return null;
  const calls = run.steps.filter((step) => step.kind === "model").filter(({ operation }) => operation === "chat");
  const tools = new Map(calls.flatMap((call) => call.tools ?? []).map((tool) => [tool.name, tool]));
  return {
    id,
    agent: run.agent || undefined,
    model: calls.find(({ output }) => output)?.model || undefined,
    release: run.release || undefined,
    started_at: new Date(run.startedAt).toISOString(),
    attributes: run.attributes,
    input: excerptOf(run).asked ?? undefined,
    tools: tools.size > 0 ? [...tools.values()].map(chatTool) : undefined,
    messages,
    ending: reviewed.ending === "open" ? undefined : reviewed.ending,
    error: reviewed.ending === "error" ? run.error?.message : undefined,
    success: reviewed.verdict === "unchecked" ? undefined : reviewed.verdict === "pass",
    truth: truthOf(reviewed),
  };
}

const chatTool = ({ name, description, parameters }: ToolDefinition) => ({
  type: "function",
  function: { name, description, parameters },
});
