/** OpenLIT writes the conventions, and repeats each call in a log event. */
import { GEN_AI } from "../contract/attributes.ts";
import { anyDialect } from "./dialect.ts";
import { includeCache } from "./fields/usage.ts";
import { genaiEvents } from "./genai-events.ts";

export const openlit = anyDialect({
  name: "openlit",
  matches: ({ scope, attributes }) => /^@?openlit/.test(scope.name) || attributes.has("openlit.agent.version_hash"),
  names: {
    firstTokenSeconds: ["gen_ai.server.time_to_first_token", "gen_ai.server.ttft"],
    userId: ["gen_ai.request.user"],
    // Only its LangChain handler uses these.
    cacheReadTokens: [GEN_AI.cacheReadTokens, "gen_ai.usage.prompt_tokens_details.cache_read"],
    cacheWriteTokens: [GEN_AI.cacheWriteTokens, "gen_ai.usage.prompt_tokens_details.cache_write"],
    reasoningTokens: [GEN_AI.reasoningTokens, "gen_ai.usage.completion_tokens_details.reasoning"],
    audioOutputTokens: [GEN_AI.audioOutputTokens, "gen_ai.usage.completion_tokens_details.audio"],
  },
  kind: (record) => (record.signal === "log" ? genaiEvents.kind?.(record) : undefined),
  refine(observation, { scope }) {
    if (observation.kind !== "model") return;
    // Its `gen_ai.output.type` describes the reply, and says `json` for every tool call.
    observation.wantsJson = undefined;
    if (scope.name.startsWith("@openlit/") && observation.provider === "anthropic") includeCache(observation.usage);
  },
});
