/** Pydantic AI, in every format of its instrumentation. */
import { GEN_AI } from "../contract/attributes.ts";
import { at } from "./content/bodies.ts";
import { asArray, asObject } from "./content/json.ts";
import { messagesOf } from "./content/messages.ts";
import { spanDialect } from "./dialect.ts";
import { setInput, setOutput } from "./fields/conversation.ts";

const detail = (...names: string[]) => names.map((name) => `gen_ai.usage.details.${name}`);
const isChoice = (event: unknown) => asObject(event)["event.name"] === "gen_ai.choice";

export const pydanticAi = spanDialect({
  name: "pydantic-ai",
  matches: ({ scope }) => scope.name === "pydantic-ai",
  names: {
    agent: [GEN_AI.agentName, "agent_name"],
    requestModel: [GEN_AI.requestModel, "model_name"],
    estimatedUsd: ["operation.cost"],
    inputTokens: [GEN_AI.inputTokens, "gen_ai.aggregated_usage.input_tokens"],
    outputTokens: [GEN_AI.outputTokens, "gen_ai.aggregated_usage.output_tokens"],
    cacheReadTokens: detail("cache_read_tokens", "cache_read_input_tokens", "cached_tokens"),
    cacheWriteTokens: detail("cache_write_tokens", "cache_creation_input_tokens"),
    reasoningTokens: detail("reasoning_tokens", "thoughts_tokens"),
    cacheWriteHourTokens: detail("ephemeral_1h_input_tokens"),
    audioInputTokens: detail("input_audio_tokens", "audio_prompt_tokens"),
    audioCacheReadTokens: detail("cache_audio_read_tokens", "audio_cache_tokens"),
    audioOutputTokens: detail(
      "output_audio_tokens",
      "audio_candidates_tokens",
      "audio_response_tokens",
      "audio_tokens",
    ),
    imageInputTokens: detail("image_prompt_tokens"),
    imageCacheReadTokens: detail("image_cache_tokens"),
    imageOutputTokens: detail("image_candidates_tokens"),
    videoInputTokens: detail("video_prompt_tokens"),
    videoOutputTokens: detail("video_candidates_tokens"),
    webSearches: detail("web_search_requests"),
    toolDefinitions: [GEN_AI.toolDefinitions, "model_request_parameters"],
    arguments: ["tool_arguments"],
    result: ["tool_response"],
  },
  kind: ({ attributes }) => (attributes.has("agent_name") ? "agent" : undefined),
  refine(observation, { attributes }, depth) {
    if (attributes.has("pydantic_ai.tool.deferral.name")) observation.stopped = "waiting";

    if (observation.kind === "agent") {
      const result = attributes.json("final_result");
      const isDeferred = ["approvals", "calls"].some((list) => at(result, `${list}.0.tool_call_id`));
      if (isDeferred) observation.stopped = "waiting";
      else observation.output = attributes.text("final_result");
      observation.offer = undefined;
    } else if (observation.kind === "model" && !observation.input) {
      // Format 1 holds the events of the older conventions as one JSON array.
      const events = asArray(attributes.json("events"));
      setInput(
        observation,
        messagesOf(
          events.filter((event) => !isChoice(event)),
          "user",
        ),
        depth,
      );
      if (events.some(isChoice)) setOutput(observation, events.find(isChoice));
    }
  },
});
