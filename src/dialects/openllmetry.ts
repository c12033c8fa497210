/** Traceloop's OpenLLMetry: `traceloop.*` on decorated functions, and any generation of the conventions on calls. */
import { GEN_AI } from "../contract/attributes.ts";
import { parseJson } from "../otlp/attributes.ts";
import { nonEmptyString } from "./content/json.ts";
import { unwrapArguments, unwrapToolCall } from "./content/tool-wrappers.ts";
import { type Kind, spanDialect } from "./dialect.ts";
import { agentName } from "./fields/placeholder-names.ts";
import { includeCache } from "./fields/usage.ts";

const SPAN_KIND = "traceloop.span.kind";
const REQUEST_TYPE = "llm.request.type";
const ENTITY = "traceloop.entity.name";

const KINDS = new Map<string | undefined, Kind>([
  ["workflow", "agent"],
  ["agent", "agent"],
  ["tool", "tool"],
  ["task", "frame"],
  ["chat", "model"],
  ["completion", "model"],
  ["embedding", "embeddings"],
  ["rerank", "other"],
]);

export const openllmetry = spanDialect({
  name: "openllmetry",
  matches: ({ attributes, scope }) =>
    attributes.has(SPAN_KIND) ||
    attributes.has(REQUEST_TYPE) ||
    attributes.has("traceloop.workflow.name") ||
    scope.name.startsWith("@traceloop/"),
  names: {
    conversationId: ["session_id", "thread_id", "conversation_id"].map(
      (key) => `traceloop.association.properties.${key}`,
    ),
    userId: ["traceloop.association.properties.user_id"],
    finish: ["llm.response.finish_reason"],
    totalTokens: ["llm.usage.total_tokens"],
    reasoningTokens: ["llm.usage.reasoning_tokens"],
    agentInput: ["traceloop.entity.input"],
    agentOutput: ["traceloop.entity.output"],
    tool: [GEN_AI.toolName, ENTITY],
    arguments: ["traceloop.entity.input"],
    result: ["traceloop.entity.output"],
  },
  kind: ({ attributes }) => KINDS.get(attributes.text(REQUEST_TYPE)) ?? KINDS.get(attributes.text(SPAN_KIND)),
  refine(observation, { attributes, scope, name }) {
    if (observation.kind === "tool") {
      observation.tool = observation.tool.replace(/\.tool$/, "");
      unwrapToolCall(observation);
    } else if (observation.kind === "agent") {
      // A span inherits `gen_ai.agent.name` from the agent around it, so the entity name is tried first.
      const own = attributes.text(ENTITY) ?? attributes.text(GEN_AI.agentName);
      observation.agent = agentName(own ?? name.replace(/\.(?:agent|workflow)$/, ""));
      observation.input &&= nonEmptyString(unwrapArguments(observation.input)) ?? observation.input;
      observation.output &&= nonEmptyString(parseJson(observation.output)) ?? observation.output;
    } else if (observation.kind === "model" && scope.name === "@traceloop/instrumentation-anthropic") {
      includeCache(observation.usage);
    }
  },
});
