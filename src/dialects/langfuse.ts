/** The Langfuse SDKs: `langfuse.observation.*`, with usage as free-form JSON and failure as a level. */
import type { TokenCounts } from "../runs/observation.ts";
import { numberAt, providerUsage } from "./content/bodies.ts";
import { asObject } from "./content/json.ts";
import { unwrapToolCall } from "./content/tool-wrappers.ts";
import { type Kind, spanDialect } from "./dialect.ts";
import { millisecondsUntil } from "./fields/common.ts";
import { readParameters } from "./fields/conversation.ts";

const key = (name: string) => `langfuse.observation.${name}`;
const [TYPE, INPUT, OUTPUT] = [key("type"), key("input"), key("output")];

const KINDS = new Map<string | undefined, Kind>([
  ["generation", "model"],
  ["embedding", "embeddings"],
  ["tool", "tool"],
  ["agent", "agent"],
  ["retriever", "retrieval"],
  ["evaluator", "other"],
  ["guardrail", "other"],
]);

/**
 * Langfuse subtracts cache and reasoning tokens from the input and output counts. They are added back here, unless the
 * total shows that they were not subtracted.
 */
function usageOf(json: unknown): TokenCounts | undefined {
  const details = asObject(json);
  const { input, output, total } = details;
  if (typeof input !== "number") return providerUsage(details);
  const sum = (side: string) =>
    Object.entries(details).reduce((tokens, [name, count]) => {
      // LangChain reports cache writes twice: as a total, and again for each cache lifetime.
      const counts = name.includes(side) && !name.includes("ephemeral") && typeof count === "number";
      return counts ? tokens + count : tokens;
    }, 0);
  const isInclusive = total === input + (typeof output === "number" ? output : 0);
  return {
    input: isInclusive ? input : sum("input"),
    output: typeof output !== "number" ? undefined : isInclusive ? output : sum("output"),
    cacheRead: numberAt(details, ["input_cached_tokens", "input_cache_read", "cache_read_input_tokens"]),
    cacheWrite: numberAt(details, ["input_cache_creation", "cache_creation_input_tokens"]),
    cacheWriteHour: numberAt(details, ["input_ephemeral_1h_input_tokens"]),
    reasoning: numberAt(details, ["output_reasoning_tokens", "output_reasoning"]),
  };
}

export const langfuse = spanDialect({
  name: "langfuse",
  matches: ({ attributes, scope }) => attributes.has(TYPE) || scope.name === "langfuse-sdk",
  names: {
    conversationId: ["langfuse.session.id"],
    userId: ["langfuse.user.id"],
    model: [key("model.name")],
    input: [INPUT],
    output: [OUTPUT],
    agentInput: [INPUT],
    agentOutput: [OUTPUT],
    arguments: [INPUT],
    result: [OUTPUT],
  },
  kind({ attributes, name }) {
    const kind = KINDS.get(attributes.text(TYPE));
    // LangGraph calls its model node `agent`, and Langfuse takes the type of a LangChain span from its name.
    return kind === "agent" && name === "agent" ? "frame" : kind;
  },
  refine(observation, { attributes, resource }, depth) {
    const { facts: metadata } = observation;
    const attribute = (name: string) => attributes.text(`langfuse.${name}`) ?? resource.text(`langfuse.${name}`);
    metadata.environment = attribute("environment") ?? metadata.environment;
    metadata.release ??= attribute("release");
    if (attributes.text(key("level")) === "ERROR") {
      observation.error ??= { type: "", message: attributes.text(key("status_message")) ?? "", status: null };
    }
    if (observation.kind === "tool") unwrapToolCall(observation);
    if (observation.kind !== "model") return;

    observation.usage = usageOf(attributes.json(key("usage_details"))) ?? observation.usage;
    observation.estimatedUsd ??= numberAt(attributes.json(key("cost_details")), ["total"]);
    observation.timeToFirstTokenMs ??= millisecondsUntil(observation, attributes.text(key("completion_start_time")));
    readParameters(observation, attributes.json(key("model.parameters")), depth);
  },
});
