/** OpenRouter's Broadcast: one generation span for each request, with what OpenRouter charged for it. */
import type { Attributes } from "../otlp/attributes.ts";
import type { SpanRecord } from "../otlp/record.ts";
import type { ObservationOf } from "../runs/observation.ts";
import { asArray, asObject } from "./content/json.ts";
import { type Depth, type Kind, spanDialect } from "./dialect.ts";
import { readParameters, setOutput } from "./fields/conversation.ts";
import { firstNonNegative } from "./fields/names.ts";

const own = (name: string) => `trace.metadata.openrouter.${name}`;
const usage = (name: string) => `gen_ai.usage.${name}`;
const PROVIDER = own("provider_name");

/** The settings page sends these to test a destination. */
const TEST_SPANS = ["openrouter-connection-test", "Test Generation"];

function kind({ attributes, name }: SpanRecord): Kind | undefined {
  // The spans below a generation time its parts, such as the attempt at each provider.
  const isPart = attributes.text("span.type") === "span" || name.startsWith("provider attempt ");
  return isPart || TEST_SPANS.includes(name) ? "frame" : undefined;
}

function readBill(call: ObservationOf<"model">, attributes: Attributes): void {
  const [input, output] = ["input_cost", "output_cost"].map((name) => firstNonNegative(attributes, [usage(name)]));
  if (input !== undefined && output !== undefined) call.billedUsd ??= input + output;
  // With the customer's own key, the provider sends the bill, and OpenRouter's figure need not include it.
  const served = asObject(asArray(attributes.json("trace.metadata.provider_responses")).at(-1));
  if (served.is_byok !== true) return;
  call.estimatedUsd = call.billedUsd;
  call.billedUsd = undefined;
}

/** The completion is OpenRouter's own object, which also repeats the request. */
function readCompletion(call: ObservationOf<"model">, attributes: Attributes, depth: Depth): void {
  const body = asObject(attributes.json("gen_ai.completion"));
  if (!("completion" in body)) return;
  const { completion: content, reasoning, toolCalls } = body;
  setOutput(call, { role: "assistant", content, reasoning, toolCalls });
  readParameters(call, { tools: body.tools, ...asObject(body.rawRequest) }, depth);
}

export const openrouter = spanDialect({
  name: "openrouter",
  matches: ({ attributes, scope }) => scope.name === "openrouter" || attributes.has(PROVIDER),
  names: {
    // `gen_ai.provider.name` is the model's author, and not the provider that served the call.
    provider: [PROVIDER],
    billedUsd: [usage("total_cost")],
    firstTokenMs: [own("first_token_ms")],
    cacheWriteHourTokens: [usage("input_tokens.cache_write_1h")],
    audioInputTokens: [usage("input_tokens.audio")],
    videoInputTokens: [usage("input_tokens.video")],
    audioOutputTokens: [usage("output_tokens.audio")],
    imageOutputTokens: [usage("output_tokens.image")],
  },
  kind,
  refine(observation, { attributes }, depth) {
    const { facts } = observation;
    facts.environment = attributes.text("trace.metadata.environment") ?? facts.environment;
    if (observation.kind !== "model") return;

    const traceName = attributes.text("trace.name");
    if (traceName !== "OpenRouter Request") observation.agent ??= traceName;
    if (attributes.text("span.level") === "ERROR") observation.error ??= { type: "", message: "", status: null };
    observation.gateway = "openrouter";
    observation.host = "openrouter.ai";
    readBill(observation, attributes);
    readCompletion(observation, attributes, depth);
  },
});
