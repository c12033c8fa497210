/** Codex CLI's log events. They name no turn, so a conversation is one trace and each prompt opens a run in it. */
import type { LogRecord } from "../otlp/record.ts";
import { eventNameOf, type Kind, logDialect } from "./dialect.ts";
import { promptFields, readOutcome, turnKey } from "./fields/log-events.ts";

const REQUESTS = ["codex.api_request", "codex.websocket_request"];
const STREAM_EVENTS = ["codex.sse_event", "codex.websocket_event"];

function kind(log: LogRecord): Kind {
  const { attributes } = log;
  const name = eventNameOf(log);
  if (name === "codex.tool_result") return "tool";
  if (REQUESTS.includes(name))
    return /responses|completions|^$/.test(attributes.text("endpoint") ?? "") ? "model" : "frame";
  const endsCall = attributes.has("input_token_count") || attributes.text("error.message");
  return STREAM_EVENTS.includes(name) && endsCall ? "model" : "frame";
}

export const codex = logDialect({
  name: "codex",
  matches: (log) => eventNameOf(log).startsWith("codex."),
  names: {
    conversationId: ["conversation.id"],
    userId: ["user.account_id"],
    requestModel: ["model"],
    inputTokens: ["input_token_count"],
    outputTokens: ["output_token_count"],
    cacheReadTokens: ["cached_token_count"],
    reasoningTokens: ["reasoning_token_count"],
    tool: ["tool_name"],
    callId: ["call_id"],
    arguments: ["arguments"],
    result: ["output"],
  },
  turnKeyOf(log) {
    // Codex emits an event for every chunk of a stream. These hold nothing useful and would make the trace very large.
    const isChunk = STREAM_EVENTS.includes(eventNameOf(log)) && kind(log) === "frame";
    return isChunk ? undefined : turnKey(log.attributes, "conversation.id");
  },
  kind,
  read(log) {
    const { attributes } = log;
    const name = eventNameOf(log);
    if (name === "codex.user_prompt") return promptFields("codex", attributes);
    if (name === "codex.conversation_starts") return { kind: "frame", provider: attributes.text("provider_name") };
    if (name !== "codex.tool_decision") return undefined;
    const decider = attributes.text("source")?.toLowerCase() ?? "";
    return {
      kind: "approval",
      tool: attributes.text("tool_name") ?? "",
      callId: attributes.text("call_id"),
      decision: attributes.text("decision")?.toLowerCase().startsWith("approved") ? "approved" : "refused",
      decider,
      byPerson: decider === "user",
    };
  },
  refine(observation, log) {
    if (observation.kind === "frame") return;
    readOutcome(observation, log);
    if (observation.kind === "model" && STREAM_EVENTS.includes(observation.name)) observation.continues = true;
  },
});
