/** Spring AI: `spring.ai.kind` marks its own spans, and version 1 puts the running total of a tool loop on each call. */
import { GEN_AI } from "../contract/attributes.ts";
import type { SpanRecord } from "../otlp/record.ts";
import type { ObservationOf } from "../runs/observation.ts";
import { type Kind, spanDialect } from "./dialect.ts";
import { includeCache } from "./fields/usage.ts";

const KIND = "spring.ai.kind";
const tool = (name: string) => `spring.ai.tool.${name}`;

const KINDS = new Map<string | undefined, Kind>([
  ["chat_client", "agent"],
  ["advisor", "frame"],
  ["tool_call", "tool"],
  ["embedding", "embeddings"],
  ["image", "model"],
]);

/** The clients of these providers leave the cache out of the input count. */
const WITHOUT_CACHE = new Set<string | undefined>(["anthropic", "bedrock_converse"]);
/** The clients of these providers report each call's own usage. */
const WITHOUT_RUNNING_TOTAL = new Set<string | undefined>(["minimax", "zhipuai", "oci_genai"]);

function kind({ attributes }: SpanRecord): Kind | undefined {
  const own = attributes.text(KIND);
  if (own === "vector_store") return attributes.text("db.operation.name") === "query" ? "retrieval" : "frame";
  return KINDS.get(own ?? attributes.text(GEN_AI.operation));
}

function refineCall(call: ObservationOf<"model">, { attributes }: SpanRecord): void {
  // Micrometer writes "none" for a value that is missing, such as the answering model of a failed call.
  if (call.model === "none") call.model = undefined;
  if (call.requestModel === "none") call.requestModel = undefined;
  if (WITHOUT_CACHE.has(call.provider)) includeCache(call.usage);
  if (attributes.text(GEN_AI.operation) === "chat" && !WITHOUT_RUNNING_TOTAL.has(call.provider))
    call.runningTotal = true;
  if (call.provider === "openai_sdk") call.provider = "openai";
}

export const springAi = spanDialect({
  name: "spring-ai",
  // A model's span has no attribute of Spring's own.
  matches: ({ attributes, scope }) =>
    attributes.has(KIND) || (scope.name === "org.springframework.boot" && attributes.has(GEN_AI.operation)),
  names: {
    conversationId: ["spring.ai.chat.client.conversation.id"],
    toolDefinitions: ["spring.ai.model.request.tool.names"],
    agentOutput: ["db.vector.query.response.documents"],
    tool: [tool("definition.name")],
    callId: [tool("call.id")],
    arguments: [tool("call.arguments")],
    result: [tool("call.result")],
  },
  kind,
  refine(observation, span) {
    if (observation.kind === "model") refineCall(observation, span);
    // Every chat client's span has the same name, so the service names the agent.
    else if (observation.kind === "agent") observation.agent = span.attributes.text(GEN_AI.agentName);
    // Version 2 has the operation `execute_tool`, and no running totals.
    else if (observation.kind === "tool" && span.attributes.text(GEN_AI.operation) !== "execute_tool")
      observation.runningTotal = true;
  },
});
