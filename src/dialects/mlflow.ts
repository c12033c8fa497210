/** MLflow Tracing: `mlflow.*` attributes whose values are all JSON, or with its GenAI option, the conventions. */
import { GEN_AI } from "../contract/attributes.ts";
import { Attributes, asString, parseJson, type Text } from "../otlp/attributes.ts";
import type { SpanRecord } from "../otlp/record.ts";
import type { ObservationOf, TokenCounts } from "../runs/observation.ts";
import { numberAt } from "./content/bodies.ts";
import { documentsText } from "./content/documents.ts";
import { asObject, nonEmptyString, toText } from "./content/json.ts";
import { unwrapToolCall } from "./content/tool-wrappers.ts";
import { type Kind, spanDialect } from "./dialect.ts";
import { firstText } from "./fields/names.ts";
import { agentName, isGenericChain } from "./fields/placeholder-names.ts";

const [TYPE, INPUTS, OUTPUTS] = ["mlflow.spanType", "mlflow.spanInputs", "mlflow.spanOutputs"];
/** With the GenAI option, a type that the conventions do not have becomes the operation. */
const TYPE_NAMES = [TYPE, GEN_AI.operation];

const KINDS = new Map<string | undefined, Kind>([
  ["CHAT_MODEL", "model"],
  ["LLM", "model"],
  ["EMBEDDING", "embeddings"],
  ["TOOL", "tool"],
  ["AGENT", "agent"],
  ["RETRIEVER", "retrieval"],
  ["RERANKER", "other"],
  ["MEMORY", "other"],
  ["GUARDRAIL", "other"],
  ["EVALUATOR", "other"],
  ["PARSER", "frame"],
  ["TASK", "frame"],
]);

/** The integrations for Gemini and LlamaIndex give the type `LLM` to methods that generate nothing. */
const GENERATES_NOTHING = /count_tokens|\._prepare/;

function kind({ attributes, name, parentSpanId }: SpanRecord): Kind | undefined {
  const type = firstText(attributes, TYPE_NAMES);
  if (type === "LLM" && GENERATES_NOTHING.test(name)) return "frame";
  if (type === "CHAIN" || type === "WORKFLOW") return parentSpanId || isGenericChain(name) ? "frame" : "agent";
  if (type === "UNKNOWN" && attributes.has("mlflow.chat.tokenUsage")) return "model";
  return KINDS.get(type);
}

const QUOTE = 0x22;

function unquoted(value: Text): Text {
  if ((typeof value === "string" ? value.charCodeAt(0) : value[0]) !== QUOTE) return value;
  const text = parseJson(asString(value));
  return typeof text === "string" ? text : value;
}

/** MLflow writes every attribute as JSON, including those that the application sets, such as `session.id`. */
function decode(span: SpanRecord): Attributes {
  const attributes = new Attributes();
  for (const [key, value] of span.attributes) if (value !== "null") attributes.set(key, unquoted(value));
  return attributes;
}

/** These counts already include the cache, although they have Anthropic's names. */
function usageOf(attributes: Attributes): TokenCounts | undefined {
  const usage = attributes.json("mlflow.chat.tokenUsage");
  if (usage === undefined) return undefined;
  return {
    input: numberAt(usage, ["input_tokens"]),
    output: numberAt(usage, ["output_tokens"]),
    total: numberAt(usage, ["total_tokens"]),
    cacheRead: numberAt(usage, ["cache_read_input_tokens"]),
    cacheWrite: numberAt(usage, ["cache_creation_input_tokens"]),
    cacheWriteHour: numberAt(usage, ["cache_creation_input_tokens_above_1hr"]),
  };
}

/** The provider's own response has more detail, so MLflow's counts only fill in what it lacks. */
function addUsage(step: ObservationOf<"model" | "agent">, attributes: Attributes): void {
  const counts = usageOf(attributes);
  step.usage ??= counts;
  if (step.usage && step.usage.input === counts?.input) {
    step.usage.cacheRead ??= counts?.cacheRead;
    step.usage.cacheWrite ??= counts?.cacheWrite;
    step.usage.cacheWriteHour ??= counts?.cacheWriteHour;
  }
  step.estimatedUsd ??= numberAt(attributes.json("mlflow.llm.cost"), ["total_cost"]);
}

export const mlflow = spanDialect({
  name: "mlflow",
  matches: ({ attributes, scope }) => scope.name === "mlflow.tracing.provider" || attributes.has(TYPE),
  decode,
  names: {
    conversationId: ["mlflow.trace.session", "mlflow.traceTag.session_id"],
    userId: ["mlflow.trace.user", "mlflow.traceTag.user_id"],
    provider: ["mlflow.llm.provider"],
    requestModel: ["model"],
    model: ["mlflow.llm.model"],
    input: [GEN_AI.inputMessages, INPUTS],
    output: [GEN_AI.outputMessages, OUTPUTS],
    toolDefinitions: ["mlflow.chat.tools"],
    agentInput: [INPUTS],
    agentOutput: [OUTPUTS],
    callId: ["tool_call_id"],
    arguments: [INPUTS],
    result: [OUTPUTS],
  },
  kind,
  refine(observation, { attributes }) {
    // MLflow does not export a trace's session, but its LangChain spans have the metadata that the session came from.
    const metadata = asObject(attributes.json("metadata"));
    const idOf = (value: unknown) => (value === undefined || value === null ? undefined : toText(value));
    observation.facts.conversationId ??= idOf(metadata.thread_id ?? metadata.session_id ?? metadata.conversation_id);
    observation.facts.userId ??= idOf(metadata.user_id);

    if (observation.kind === "frame") observation.agent ??= agentName(nonEmptyString(metadata.lc_agent_name));
    else if (observation.kind === "tool") unwrapToolCall(observation);
    else if (observation.kind === "retrieval") observation.output &&= documentsText(observation.output);
    else if (observation.kind === "model" || observation.kind === "agent") addUsage(observation, attributes);
  },
});
