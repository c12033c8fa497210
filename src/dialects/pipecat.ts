/** Pipecat: a conversation is one trace, and every service's span names a model, even speech synthesis. */
import { GEN_AI } from "../contract/attributes.ts";
import type { Attributes } from "../otlp/attributes.ts";
import type { SpanRecord } from "../otlp/record.ts";
import type { ObservationOf } from "../runs/observation.ts";
import { errorFromResult } from "../runs/transcript-steps.ts";
import { type Kind, spanDialect } from "./dialect.ts";
import { includeCache, includeReasoning } from "./fields/usage.ts";

const CALL_ID = "tool.call_id";

/** Older releases give a realtime model's spans these operations. Only its response is a model call. */
const KINDS = new Map<string | undefined, Kind>([
  ["llm_response", "model"],
  ["llm_tool_call", "tool"],
  ["llm_setup", "frame"],
  ["llm_request", "frame"],
  ["stt", "frame"],
  ["tts", "frame"],
]);

function kind({ attributes, name }: SpanRecord): Kind | undefined {
  if (name === "conversation") return "agent";
  const operation = attributes.text(GEN_AI.operation) ?? name;
  if (operation === "llm_tool_result") return attributes.has(CALL_ID) ? "tool" : "frame";
  return KINDS.get(operation);
}

/** Pipecat passes on each provider's own input count, and these leave the cache out. */
const WITHOUT_CACHE = /^(?:anthropic|aws)/;

function refineCall(call: ObservationOf<"model">, attributes: Attributes): void {
  if (WITHOUT_CACHE.test(call.provider ?? "")) includeCache(call.usage);
  // The releases that have this older name also pass on Gemini's output count, which leaves reasoning out.
  if (call.provider?.startsWith("gcp.") && attributes.has("gen_ai.usage.reasoning_tokens"))
    includeReasoning(call.usage);
  if (attributes.boolean("llm.interrupted") || attributes.text("response.status") === "cancelled")
    call.stopped = "cancelled";
}

function refineTool(tool: ObservationOf<"tool">, { attributes, name }: SpanRecord): void {
  if (name === "llm_tool_result") tool.continues = true;
  if (attributes.boolean("tool.cancelled")) tool.stopped = "cancelled";
  if (attributes.text("tool.result_status") === "error") tool.error ??= errorFromResult(tool.result ?? "");
}

export const pipecat = spanDialect({
  name: "pipecat",
  matches: ({ scope }) => scope.name === "pipecat" || scope.name === "pipecat.turn",
  names: {
    conversationId: ["conversation.id"],
    userId: ["user.id", "user_id"],
    responseId: ["response.id"],
    firstTokenSeconds: ["metrics.ttfb"],
    inputTokens: [GEN_AI.inputTokens, "tokens.prompt"],
    outputTokens: [GEN_AI.outputTokens, "tokens.completion"],
    totalTokens: ["tokens.total"],
    system: [GEN_AI.systemInstructions, "system"],
    input: ["input"],
    output: ["output"],
    toolDefinitions: ["tools"],
    tool: ["tool.function_name"],
    callId: [CALL_ID],
    arguments: ["tool.arguments"],
    result: ["tool.result"],
  },
  kind,
  refine(observation, span) {
    if (observation.kind === "model") refineCall(observation, span.attributes);
    else if (observation.kind === "tool") refineTool(observation, span);
    // Every conversation's span has the same name, so the service names the agent.
    else if (observation.kind === "agent") observation.agent = span.attributes.text(GEN_AI.agentName);
  },
});
