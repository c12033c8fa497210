/**
 * LiveKit Agents for Python and Node. A session is one trace. Older releases follow few of the conventions. From
 * 1.7, the attributes that hold content start with `lk.pii.`.
 */
import { GEN_AI } from "../contract/attributes.ts";
import type { Attributes } from "../otlp/attributes.ts";
import { type SpanRecord, STATUS } from "../otlp/record.ts";
import type { ObservationOf } from "../runs/observation.ts";
import { at, numberAt } from "./content/bodies.ts";
import { asArray, asObject, nonEmptyString, parseIfJson } from "./content/json.ts";
import { toolCallOf } from "./content/parts.ts";
import { toolSetOf } from "./content/tool-definitions.ts";
import { type Kind, spanDialect } from "./dialect.ts";
import { firstText } from "./fields/names.ts";

const lk = (name: string) => [`lk.pii.${name}`, `lk.${name}`];
const REALTIME_METRICS = "lk.realtime_model_metrics";
const METRICS = ["lk.llm_metrics", REALTIME_METRICS];
const [REPLY_TEXT, REPLY_CALLS] = [lk("response.text"), lk("response.function_calls")];
const IDENTITY = lk("participant_identity");

const KINDS = new Map<string, Kind>([
  ["agent_session", "agent"],
  ["llm_request", "model"],
  ["decision_model.evaluate", "model"],
  ["function_tool", "tool"],
  // The request of each model that the adapter tries has its own span.
  ["llm_fallback_adapter", "frame"],
]);

function kind({ attributes, name, statusCode }: SpanRecord): Kind | undefined {
  // Older releases put a realtime model's usage on the span of the turn.
  if (attributes.has(REALTIME_METRICS)) return "model";
  // This is one attempt of a request. The request's own span describes the attempt that succeeded.
  if (name === "llm_request_run") return statusCode === STATUS.error ? "model" : "frame";
  // Speech synthesis, turn detection and the node around a request name a model too, but they have no operation.
  return KINDS.get(name) ?? (name !== "agent_turn" && attributes.has(GEN_AI.operation) ? undefined : "frame");
}

/** The plugins for OpenAI's and Anthropic's APIs give the server's address as the provider. */
const ADDRESS = /\.(?:com|ai|io|net|cn|dev|cloud)$|:\d+$/;

function readMetrics(call: ObservationOf<"model">, attributes: Attributes): void {
  const metrics = parseIfJson(firstText(attributes, METRICS));
  const text = (...paths: string[]) => paths.map((path) => nonEmptyString(at(metrics, path))).find(Boolean);
  const count = (...paths: string[]) => numberAt(metrics, paths);

  call.provider ??= text("metadata.model_provider", "metadata.modelProvider");
  if (call.provider && ADDRESS.test(call.provider)) {
    call.host = call.provider.replace(/:\d+$/, "");
    call.provider = call.host === call.provider ? call.host.replace(/^api\.|^.*\.(?=azure\.)|\.com$/g, "") : undefined;
  }
  call.responseId ??= text("request_id", "requestId");
  if (asObject(metrics).cancelled === true) call.stopped = "cancelled";
  const firstTokenMs = count("ttftMs") ?? (count("ttft") ?? -1) * 1000;
  if (firstTokenMs >= 0) call.timeToFirstTokenMs ??= firstTokenMs;

  const { usage } = call;
  if (!usage) return;
  usage.total ??= count("total_tokens", "totalTokens");
  usage.cacheRead ??= count("prompt_cached_tokens", "promptCachedTokens");
  usage.cacheWrite ??= count("cache_creation_tokens", "cacheCreationTokens");
  usage.imageInput ??= count("input_token_details.image_tokens", "inputTokenDetails.imageTokens") || undefined;
  const cached = (medium: string) =>
    count(
      `input_token_details.cached_tokens_details.${medium}_tokens`,
      `inputTokenDetails.cachedTokensDetails.${medium}Tokens`,
    ) || undefined;
  usage.audioCacheRead ??= cached("audio");
  usage.imageCacheRead ??= cached("image");
}

/** The node around a request has the names of the tools and the reply, which older requests lack. */
function readNode(node: ObservationOf<"frame" | "model">, attributes: Attributes): void {
  const tools = attributes.get("lk.function_tools");
  if (tools) node.offer ??= toolSetOf(tools, true);
  const text = firstText(attributes, REPLY_TEXT) ?? "";
  const toolCalls = asArray(parseIfJson(firstText(attributes, REPLY_CALLS)))
    .map(asObject)
    .map((call) => toolCallOf({ call_id: call.callId, ...call }));
  if (text === "" && toolCalls.length === 0) return;
  if (node.kind === "frame") node.reply = { role: "assistant", text, toolCalls };
  else node.output ??= { role: "assistant", text, toolCalls };
}

export const livekit = spanDialect({
  name: "livekit",
  matches: ({ scope }) => scope.name === "livekit-agents",
  names: {
    agent: [GEN_AI.agentName, "lk.agent_label"],
    // A room's name can be used again, so its id comes first.
    conversationId: [
      GEN_AI.conversationId,
      "session.id",
      "langfuse.session.id",
      "lk.room_sid",
      "room_id",
      ...lk("room_name"),
    ],
    cacheReadTokens: ["gen_ai.usage.input_cached_tokens"],
    audioInputTokens: ["gen_ai.usage.input_audio_tokens"],
    audioOutputTokens: ["gen_ai.usage.output_audio_tokens"],
    tool: ["lk.function_tool.name"],
    callId: ["lk.function_tool.id"],
    arguments: lk("function_tool.arguments"),
    result: lk("function_tool.output"),
  },
  kind,
  refine(observation, { attributes, name }) {
    // `agent_speaking` names a participant too, but that is the agent.
    if (name === "user_turn" || name === "user_speaking") observation.facts.userId ??= firstText(attributes, IDENTITY);

    if (observation.kind === "model") {
      readMetrics(observation, attributes);
      readNode(observation, attributes);
    } else if (observation.kind === "frame" && name === "llm_node") {
      readNode(observation, attributes);
    } else if (observation.kind === "tool" && attributes.boolean("lk.function_tool.is_error")) {
      const message = observation.error?.message || (observation.result ?? "").slice(0, 4000);
      observation.error = { type: "", status: null, ...observation.error, message };
    }
  },
});
