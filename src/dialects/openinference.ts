/** Arize's OpenInference: `openinference.span.kind`, `llm.*`, and messages spread over numbered attributes. */
import type { Attributes } from "../otlp/attributes.ts";
import type { SpanRecord } from "../otlp/record.ts";
import type { ObservationOf } from "../runs/observation.ts";
import { readResponse } from "./content/bodies.ts";
import { itemsAt, objectOf } from "./content/flattened.ts";
import { toText } from "./content/json.ts";
import { unwrapToolCall } from "./content/tool-wrappers.ts";
import { type Depth, type Kind, spanDialect } from "./dialect.ts";
import { readInput, readOutput, readParameters } from "./fields/conversation.ts";
import { includeCache } from "./fields/usage.ts";
import { readLangChainReview, readOpenAiAgentsApproval } from "./native-approvals.ts";

const KIND = "openinference.span.kind";

const KINDS = new Map<string | undefined, Kind>([
  ["LLM", "model"],
  ["EMBEDDING", "embeddings"],
  ["TOOL", "tool"],
  ["AGENT", "agent"],
  ["RETRIEVER", "retrieval"],
  ["RERANKER", "other"],
  ["GUARDRAIL", "other"],
  ["EVALUATOR", "other"],
  ["DECISION", "other"],
]);

/**
 * For LangChain, OpenInference marks every span with "agent" in its name as an agent, even internal and model nodes.
 */
const LANGCHAIN_INTERNALS = /^(?:agent$|Runnable|ChannelWrite|Branch<)|Parser$/;

/**
 * Whether the span is a graph that was invoked with `Command(resume=…)`. It may finish without another step, and must
 * still make a run, or its pause would never end.
 */
function resumesGraph(attributes: Attributes): boolean {
  const input = attributes.get("input.value")?.slice(0, 200).toString() ?? "";
  return /^(?:Command\(resume=|\{"graph": null, .*"resume": (?!null))/.test(input);
}

function kind({ attributes, name, scope }: SpanRecord): Kind | undefined {
  const spanKind = attributes.text(KIND)?.toUpperCase();
  if (spanKind === undefined) return undefined;
  if (scope.name.endsWith("langchain") && spanKind !== "LLM" && spanKind !== "TOOL") {
    if (name === "LangGraph" || resumesGraph(attributes)) return "agent";
    if (LANGCHAIN_INTERNALS.test(name)) return "frame";
  }
  // LlamaIndex marks every method of a model's class as a call, even one that only builds the request.
  if (spanKind === "LLM" && name.includes("._prepare")) return "frame";
  // The tool step of a handoff comes from the model's request, which has a different name from this span.
  if (spanKind === "TOOL" && name.startsWith("handoff") && !attributes.has("tool.name")) return "other";
  return KINDS.get(spanKind) ?? "frame";
}

function refineCall(
  call: ObservationOf<"model">,
  { attributes, scope, droppedAttributes }: SpanRecord,
  depth: Depth,
): void {
  // The JavaScript package passes on Anthropic's count, which leaves the cache out.
  if (scope.name === "@arizeai/openinference-instrumentation-anthropic") includeCache(call.usage);
  if (call.embeddings) return;

  // A long chat exceeds the sender's limit on attributes. Only these two attributes are then complete.
  const request = attributes.get("input.value");
  const response = attributes.get("output.value");
  if (request && (!call.input || droppedAttributes > 0)) readInput(call, request, depth);
  if (response && (!call.output || droppedAttributes > 0)) readOutput(call, response);
  else if (response) readResponse(call, attributes.json("output.value"));
  readParameters(call, attributes.json("llm.invocation_parameters"), depth);
}

export const openinference = spanDialect({
  name: "openinference",
  matches: ({ attributes }) => attributes.has(KIND) || attributes.has("llm.model_name"),
  names: {
    agent: ["agent.name"],
    provider: ["llm.provider", "llm.system"],
    requestModel: ["llm.request.model_name"],
    model: ["llm.response.model_name", "llm.model_name", "embedding.model_name"],
    finish: ["llm.finish_reason"],
    estimatedUsd: ["llm.cost.total"],
    inputTokens: ["llm.token_count.prompt"],
    outputTokens: ["llm.token_count.completion"],
    totalTokens: ["llm.token_count.total"],
    cacheReadTokens: ["llm.token_count.prompt_details.cache_read"],
    cacheWriteTokens: ["llm.token_count.prompt_details.cache_write"],
    reasoningTokens: ["llm.token_count.completion_details.reasoning"],
    audioInputTokens: ["llm.token_count.prompt_details.audio"],
    audioOutputTokens: ["llm.token_count.completion_details.audio"],
    inputItems: ["llm.input_messages."],
    outputItems: ["llm.output_messages."],
    toolDefinitionItems: ["llm.tools."],
    agentInput: ["input.value"],
    agentOutput: ["output.value"],
    tool: ["tool.name"],
    callId: ["tool.id", "tool_call.id"],
    arguments: ["input.value"],
    result: ["output.value"],
  },
  kind,
  refine(observation, span, depth) {
    if (observation.kind === "model") refineCall(observation, span, depth);
    if (observation.kind === "tool") {
      unwrapToolCall(observation);
      if (span.scope.name.endsWith("openai_agents")) readOpenAiAgentsApproval(observation);
    }
    // CrewAI's span is named after a method, and can quote the task. The node's id is the agent's role.
    if (observation.kind === "agent" && span.scope.name.endsWith("crewai"))
      observation.agent = span.attributes.text("graph.node.id")?.trim() || observation.agent;
    if (observation.kind === "frame") readLangChainReview(observation, span);
    // Before its pause the graph's span was no agent, so naming one now would give the run a second agent.
    if (observation.kind === "agent" && span.name !== "LangGraph" && span.attributes.text(KIND) === "CHAIN")
      observation.agent = observation.input = observation.output = undefined;
    if (observation.kind !== "retrieval") return;
    const documents = itemsAt(span.attributes, ["retrieval.documents."]).map((item) => toText(objectOf(item).content));
    if (documents.length > 0) observation.output = documents.join("\n\n");
  },
});
