/** The Langfuse SDKs: `langfuse.observation.*`, with usage as free-form JSON and failure as a level. */
import type { Attributes } from "../otlp/attributes.ts";
import type { ObservationOf, TokenCounts } from "../runs/observation.ts";
import { numberAt, providerUsage } from "./content/bodies.ts";
import { readCharges, setBill } from "./content/charges.ts";
import { asObject, type JsonObject } from "./content/json.ts";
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

const CACHE_READ = [
  "input_cached_tokens",
  "input_cache_read",
  "input_priority_cache_read",
  "input_flex_cache_read",
  "cache_read_input_tokens",
];
/** No token is in two of these. */
const CACHE_WRITE = [
  "input_cache_creation",
  "input_cache_creation_5m",
  "input_cache_creation_1h",
  "cache_creation_input_tokens",
];
const REASONING = [
  "output_reasoning_tokens",
  "output_reasoning",
  "output_priority_reasoning",
  "output_flex_reasoning",
  "thoughts_token_count",
];

const media = (side: string, modality: string) => [`${side}_${modality}`, `${side}_${modality}_tokens`];

function sumOf(details: JsonObject, names: string[]): number | undefined {
  const counts = names.map((name) => details[name]).filter((count) => typeof count === "number");
  return counts.length > 0 ? counts.reduce((sum, count) => sum + count) : undefined;
}

/**
 * Langfuse subtracts cache and reasoning tokens from the input and output counts. They are added back here, unless the
 * total shows that they were not subtracted.
 */
function usageOf(details: JsonObject): TokenCounts | undefined {
  const { input, output, total } = details;
  if (typeof input !== "number") return providerUsage(details);
  const sum = (side: string) =>
    Object.entries(details).reduce((tokens, [name, count]) => {
      // LangChain reports cache writes twice: as a total, and again for each cache lifetime.
      // Newer handlers no longer subtract the priority tier's counts.
      const isRepeated = name.includes("ephemeral") || (name.startsWith(`${side}_priority`) && details[side] !== 0);
      const counts = name.includes(side) && !isRepeated && typeof count === "number";
      return counts ? tokens + count : tokens;
    }, 0);
  const isInclusive = total === input + (typeof output === "number" ? output : 0);
  return {
    input: isInclusive ? input : sum("input"),
    output: typeof output !== "number" ? undefined : isInclusive ? output : sum("output"),
    total: typeof total === "number" ? total : undefined,
    cacheRead: numberAt(details, CACHE_READ),
    cacheWrite: sumOf(details, CACHE_WRITE),
    cacheWriteHour: numberAt(details, ["input_ephemeral_1h_input_tokens", "input_cache_creation_1h"]),
    reasoning: numberAt(details, REASONING),
    audioInput: numberAt(details, media("input", "audio")),
    audioOutput: numberAt(details, media("output", "audio")),
    imageInput: numberAt(details, media("input", "image")),
    imageOutput: numberAt(details, media("output", "image")),
  };
}

function readCost(call: ObservationOf<"model">, attributes: Attributes): void {
  const details = asObject(attributes.json(key("usage_details")));
  const costs = asObject(attributes.json(key("cost_details")));
  call.usage = usageOf(details) ?? call.usage;
  readCharges(call, details);
  // LangChain names the tier only in the keys of its counts.
  call.serviceTier ??= ["priority", "flex"].find((tier) => `input_${tier}` in details);
  call.estimatedUsd ??= numberAt(costs, ["total"]);
  // The OpenAI wrapper sends a total alone when OpenRouter, whose models are named `maker/model`, states its charge.
  if (call.estimatedUsd && Object.keys(costs).length === 1 && call.model?.includes("/") && !("cost" in details)) {
    setBill(call, call.estimatedUsd);
  }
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

    readCost(observation, attributes);
    observation.timeToFirstTokenMs ??= millisecondsUntil(observation, attributes.text(key("completion_start_time")));
    readParameters(observation, attributes.json(key("model.parameters")), depth);
  },
});
