/** vLLM's server: one `llm_request` span for each request, with usage and latency, and often without the model. */
import { spanDialect } from "./dialect.ts";

const REQUEST_SPAN = "llm_request";
const REQUEST_ID = "gen_ai.request.id";

export const vllm = spanDialect({
  name: "vllm",
  matches: ({ name, scope, attributes }) =>
    scope.name.startsWith("vllm") || (name === REQUEST_SPAN && attributes.has(REQUEST_ID)),
  names: {
    // The server gives its client this id as that of the response.
    responseId: [REQUEST_ID],
    firstTokenSeconds: ["gen_ai.latency.time_to_first_token"],
  },
  kind({ name, attributes }) {
    const id = attributes.text(REQUEST_ID);
    // The other spans time the start of the server and the loading of its weights.
    if (name !== REQUEST_SPAN && id === undefined) return "frame";
    return id?.startsWith("embd-") ? "embeddings" : "model";
  },
  refine(observation) {
    if (observation.kind === "model") observation.provider = "vllm";
  },
});
