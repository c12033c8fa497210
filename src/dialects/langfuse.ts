/** The Langfuse SDKs: `langfuse.observation.*`, with usage as free-form JSON and failure as a level. */
import type { Counts } from "../runs/observation.ts";
import { numberAt, providerUsage } from "./content/bodies.ts";
import { fieldsOf } from "./content/json.ts";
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

/** Each detail is subtracted from the count that it belongs to, unless the total shows that it was not. */
function usageOf(json: unknown): Counts | undefined {
  const details = fieldsOf(json);
  const { input, output, total } = details;
  if (typeof input !== "number") return providerUsage(details);
  const sum = (side: string) =>
    Object.entries(details).reduce((tokens, [name, count]) => {
      // LangChain gives cache writes once in all and again by lifetime.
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
  claims: ({ attributes, scope }) => attributes.has(TYPE) || scope.name === "langfuse-sdk",
  names: {
    conversationId: ["langfuse.session.id"],
    userId: ["langfuse.user.id"],
    model: [key("model.name")],
    input: [INPUT],
    output: [OUTPUT],
    task: [INPUT],
    outcome: [OUTPUT],
    arguments: [INPUT],
    result: [OUTPUT],
  },
  kind({ attributes, name }) {
    const kind = KINDS.get(attributes.text(TYPE));
    // LangGraph's node for a model call has this name, and Langfuse types LangChain's spans by name.
    return kind === "agent" && name === "agent" ? "frame" : kind;
  },
  refine(observation, { attributes, resource }, depth) {
    const { facts } = observation;
    const said = (name: string) => attributes.text(`langfuse.${name}`) ?? resource.text(`langfuse.${name}`);
    facts.environment = said("environment") ?? facts.environment;
    facts.release ??= said("release");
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
