/** vLLM's server: one `llm_request` span for each request, with usage and latency, and often without the model. */
import { GEN_AI } from "../contract/attributes.ts";
import { spanDialect } from "./dialect.ts";

const REQUEST_SPAN = "llm_request";
const REQUEST_ID = "gen_ai.request.id";

export const vllm = spanDialect({
  name: "vllm",
  matchesByValue: true,
  matches: ({ name, scope, attributes }) =>
    scope.name.startsWith("vllm") || (name === REQUEST_SPAN && attributes.has(REQUEST_ID)),
  names: {
    // The server gives its client this id as that of the response.
    responseId: [REQUEST_ID],
    firstTokenSeconds: ["gen_ai.latency.time_to_first_token"],
  },
  kind({ name, attributes }) {
    // The other spans time the server's start, or one stage of a request.
    if (name !== REQUEST_SPAN && !attributes.has(GEN_AI.operation)) return "frame";
    return attributes.text(REQUEST_ID)?.startsWith("embd-") ? "embeddings" : "model";
  },
  refine(observation) {
    if (observation.kind === "model") observation.provider = "vllm";
  },
});
