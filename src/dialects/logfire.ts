/** Logfire's instrumentations of provider clients. Its older releases hold the raw request and response. */
import { readResponse } from "./content/bodies.ts";
import { spanDialect } from "./dialect.ts";
import { readInput, readOutput } from "./fields/conversation.ts";

const SPAN_TYPE = "logfire.span_type";

export const logfire = spanDialect({
  name: "logfire",
  matches: ({ attributes }) => attributes.has(SPAN_TYPE),
  names: { estimatedUsd: ["operation.cost"] },
  kind({ attributes, name }) {
    // Logfire sends a pending span when a span starts, for its live view. The real span follows.
    if (attributes.text(SPAN_TYPE) === "pending_span") return "frame";
    if (!attributes.has("request_data")) return undefined;
    return name.startsWith("Embedding") ? "embeddings" : "model";
  },
  refine(observation, { attributes }, depth) {
    if (observation.kind !== "model") return;
    const request = attributes.get("request_data");
    const response = attributes.get("response_data");
    if (request && !observation.input && !observation.embeddings) readInput(observation, request, depth);
    if (response && !observation.output) readOutput(observation, response);
    const usage = attributes.json("gen_ai.usage.raw");
    if (usage) readResponse(observation, { usage });
    // The span of a streamed call ends when the headers arrive, and a separate record reports the rest.
    if (attributes.text(SPAN_TYPE) === "log") observation.continues = true;
  },
});
