import { describe, expect, it } from "vitest";
import { chatSpan, span } from "../support/records.ts";
import { runOf, stepsOf } from "../support/runs.ts";

const callOf = (record) => stepsOf(runOf([record]), "model")[0];
/** The count of each part that the call was priced by. */
const partsOf = (record) => Object.fromEntries(callOf(record).cost.parts.map(({ name, count }) => [name, count]));

const standard = (model, attributes = {}, scope = "test") =>
  chatSpan({ scope, attributes: { "gen_ai.provider.name": undefined, "gen_ai.request.model": model, ...attributes } });
const openinference = (model, attributes) =>
  span({
    attributes: {
      "openinference.span.kind": "LLM",
      "llm.model_name": model,
      "llm.token_count.prompt": 100,
      "llm.token_count.completion": 10,
      ...attributes,
    },
  });
const response = (model, body) => openinference(model, { "output.value": body });
const vercel = (model, metadata, attributes = {}) =>
  span({
    attributes: {
      "ai.operationId": "ai.generateText.doGenerate",
      "ai.model.id": model,
      "ai.usage.inputTokens": 100,
      "ai.usage.outputTokens": 10,
      "ai.response.providerMetadata": metadata,
      ...attributes,
    },
  });
const langfuse = (model, usage, more = {}) =>
  span({
    attributes: Object.fromEntries(
      Object.entries({ type: "generation", "model.name": model, usage_details: usage, ...more }).map(([key, value]) => [
        `langfuse.observation.${key}`,
        value,
      ]),
    ),
  });
const pydantic = (model, details, attributes = {}) =>
  standard(
    model,
    {
      ...Object.fromEntries(Object.entries(details).map(([key, count]) => [`gen_ai.usage.details.${key}`, count])),
      ...attributes,
    },
    "pydantic-ai",
  );
const litellm = (model, attributes) => standard(model, attributes, "litellm");
const adk = (model, body) => standard(model, { "gcp.vertex.agent.llm_response": body }, "gcp.vertex.agent");
const reply = (...parts) => ({ "gen_ai.output.messages": [{ role: "assistant", parts }] });

const CHAT_USAGE = { prompt_tokens: 100, completion_tokens: 10 };
const AUDIO_USAGE = {
  ...CHAT_USAGE,
  prompt_tokens_details: { audio_tokens: 60 },
  completion_tokens_details: { audio_tokens: 8 },
};

it.each(
  Object.entries({
    conventions: standard("gpt-audio", {
      "gen_ai.usage.audio.input_tokens": 60,
      "gen_ai.usage.audio.output_tokens": 8,
    }),
    OpenInference: openinference("gpt-audio", {
      "llm.token_count.prompt_details.audio": 60,
      "llm.token_count.completion_details.audio": 8,
    }),
    "a response body": response("gpt-audio", { choices: [], usage: AUDIO_USAGE }),
    "Pydantic AI": pydantic("gpt-audio", { input_audio_tokens: 60, output_audio_tokens: 8 }),
    "Langfuse's wrapper": langfuse("gpt-audio", AUDIO_USAGE),
    "Langfuse's handler": langfuse("gpt-audio", { input: 40, input_audio: 60, output: 2, output_audio: 8, total: 110 }),
    LiteLLM: litellm("gpt-audio", {
      "metadata.usage_object": JSON.stringify(AUDIO_USAGE, null, 1).replaceAll('"', "'"),
    }),
    Logfire: standard("gpt-audio", { "logfire.span_type": "span", "gen_ai.usage.raw": AUDIO_USAGE }),
  }),
)("reads audio tokens from %s", (_, record) => {
  expect(partsOf(record)).toEqual({ input: 40, audio_input: 60, output: 2, audio_output: 8 });
});

describe("image tokens", () => {
  const MODEL = "gemini-2.5-flash-image";
  const usageMetadata = {
    promptTokenCount: 100,
    candidatesTokenCount: 7,
    thoughtsTokenCount: 3,
    totalTokenCount: 110,
    candidatesTokensDetails: [{ modality: "IMAGE", tokenCount: 6 }],
  };

  it.each(
    Object.entries({
      "a response body": response(MODEL, { candidates: [], usageMetadata }),
      ADK: adk(MODEL, { content: { parts: [{ text: "Done" }] }, usage_metadata: usageMetadata }),
      "the AI SDK": vercel(MODEL, { google: { usageMetadata } }),
      "the AI SDK 7": standard(MODEL, { "ai.response.providerMetadata": { vertex: { usageMetadata } } }),
      "Pydantic AI": pydantic(MODEL, { image_candidates_tokens: 6, thoughts_tokens: 3 }),
    }),
  )("are read from %s", (_, record) => {
    expect(partsOf(record)).toEqual({ input: 100, output: 1, reasoning: 3, image_output: 6 });
  });
});

describe("an input count that leaves the cache out", () => {
  const cached = (scope) => callOf(standard("claude-haiku-4-5", { "gen_ai.usage.cache_read.input_tokens": 30 }, scope));

  it.each([
    "opentelemetry.instrumentation.bedrock",
    "openlit.instrumentation.anthropic",
    "openlit.instrumentation.bedrock",
  ])("is corrected for %s", (scope) => expect(cached(scope).usage).toMatchObject({ input: 130, cacheRead: 30 }));

  it("is not assumed of an instrumentation that includes it", () => {
    expect(cached("opentelemetry.instrumentation.anthropic").usage.input).toBe(100);
  });
});

describe("tokens that only the total shows", () => {
  const total = { "gen_ai.usage.total_tokens": 510 };

  it.each(
    Object.entries({
      Gemini: standard("gemini-2.5-flash", total),
      Grok: standard("grok-4", total),
      "the AI SDK": vercel("gemini-2.5-pro", {}, { "ai.usage.totalTokens": 510 }),
      Langfuse: langfuse("gemini-2.5-pro", { input: 100, output: 10, total: 510 }),
    }),
  )("are thinking for %s", (_, record) => {
    expect(callOf(record)).toMatchObject({ usage: { input: 100, output: 410, reasoning: 400 }, cost: { missing: [] } });
  });

  it("are all the output if the model only thought", () => {
    const record = standard("gemini-2.5-pro", { ...total, "gen_ai.usage.output_tokens": undefined });
    expect(callOf(record).usage).toMatchObject({ output: 410, reasoning: 410 });
  });

  it("are input if the body says that a built-in tool returned them", () => {
    const usageMetadata = {
      promptTokenCount: 100,
      candidatesTokenCount: 10,
      toolUsePromptTokenCount: 300,
      thoughtsTokenCount: 100,
      totalTokenCount: 510,
    };
    expect(partsOf(response("gemini-2.5-pro", { usageMetadata }))).toEqual({ input: 400, output: 10, reasoning: 100 });
  });

  it.each(
    Object.entries({
      "another model": standard("claude-haiku-4-5", total),
      "Gemini with a built-in tool": standard("gemini-2.5-pro", {
        ...total,
        "gen_ai.tool.definitions": [{ url_context: {} }],
      }),
    }),
  )("make the cost a lower bound for %s", (_, record) => {
    expect(callOf(record)).toMatchObject({ usage: { output: 10 }, cost: { missing: ["other_tokens"] } });
    expect(runOf([record]).unpricedCalls).toBe(1);
  });
});

it("adds the thinking that OpenLIT counts apart from Gemini's output", () => {
  const record = standard(
    "gemini-2.5-pro",
    { "gen_ai.usage.reasoning_tokens": 4 },
    "openlit.instrumentation.google_ai_studio",
  );
  expect(callOf(record).usage).toMatchObject({ output: 14, reasoning: 4 });
});

it.each([
  ["the request alone", standard("gpt-5", { "openai.request.service_tier": "flex" }), "flex"],
  [
    "a downgrade",
    standard("gpt-5", { "openai.request.service_tier": "priority", "openai.response.service_tier": "default" }),
    "",
  ],
  ["Anthropic's SDK", standard("claude-haiku-4-5", { "anthropic.response.service_tier": "priority" }), "priority"],
  ["OpenLIT", standard("gpt-5", { "gen_ai.request.service_tier": "flex" }, "openlit.instrumentation.openai"), "flex"],
  ["the older conventions", litellm("gpt-5", { "gen_ai.openai.response.service_tier": "priority" }), "priority"],
  ["a request's parameters", openinference("gpt-5", { "llm.invocation_parameters": { service_tier: "flex" } }), "flex"],
  ["OpenAI's body", response("gpt-5", { usage: CHAT_USAGE, service_tier: "flex" }), "flex"],
  ["Anthropic's usage", vercel("claude-haiku-4-5", { anthropic: { usage: { service_tier: "batch" } } }), "batch"],
  [
    "Vertex AI's traffic type",
    adk("gemini-2.5-pro", { usage_metadata: { prompt_token_count: 100, traffic_type: "ON_DEMAND_FLEX" } }),
    "flex",
  ],
  ["the AI SDK", vercel("gpt-5", { openai: { serviceTier: "priority" } }), "priority"],
  ["Langfuse's parameters", langfuse("gpt-5", CHAT_USAGE, { "model.parameters": { service_tier: "flex" } }), "flex"],
  ["LangChain's counts", langfuse("gpt-5", { input: 0, output: 0, input_flex: 100, output_flex: 10 }), "flex"],
])("reads the service tier from %s", (_, record, tier) => expect(callOf(record).serviceTier).toBe(tier));

it("does not count the priority tier's tokens twice where Langfuse no longer subtracts them", () => {
  const usage = { input: 80, input_audio: 20, input_priority: 100, output: 10, output_priority: 10, total: 110 };
  expect(callOf(langfuse("gpt-5", usage)).usage).toMatchObject({ input: 100, output: 10 });
});

it("reads the token details of OpenLIT's LangChain handler", () => {
  const details = {
    "gen_ai.usage.prompt_tokens_details.cache_read": 60,
    "gen_ai.usage.completion_tokens_details.reasoning": 4,
  };
  const record = standard("gpt-5", details, "openlit.instrumentation.langchain");
  expect(partsOf(record)).toEqual({ input: 40, cache_read: 60, output: 6, reasoning: 4 });
});

describe("web searches", () => {
  const search = (id, action = "search") => ({ type: "web_search_call", id, action: { type: action } });
  const listed = (id, index) => ({
    [`llm.output_messages.${index}.message.role`]: "assistant",
    [`llm.output_messages.${index}.message.tool_calls.0.tool_call.id`]: id,
    [`llm.output_messages.${index}.message.tool_calls.0.tool_call.function.name`]: "web_search_call",
  });
  const serverCall = { type: "server_tool_call", name: "web_search" };
  const grounding = { webSearchQueries: ["tides", "ferries", ""] };
  const usage = { input_tokens: 100, output_tokens: 10 };
  const toolCalls = (...ids) => ({
    "ai.response.toolCalls": ids.map((toolCallId) => ({ toolCallId, toolName: "web_search" })),
  });

  it.each(
    Object.entries({
      "Runlight's attribute": standard("gpt-5", { "runlight.usage.hosted_tools": { web_search: 2, other: -1 } }),
      "the conventions' parts": standard("gpt-5", reply(serverCall, serverCall)),
      "OpenAI's items": response("gpt-5", {
        usage,
        output: [search("ws_a"), search("ws_b", "open_page"), search("ws_c")],
      }),
      "OpenAI's count": response("gpt-5", {
        usage,
        output: [search("ws_a")],
        tool_usage: { web_search: { num_requests: 2 } },
      }),
      "OpenInference's tool calls": openinference("gpt-5", { ...listed("ws_a", 0), ...listed("ws_b", 1) }),
      "Anthropic's usage": response("claude-haiku-4-5", {
        usage: { ...usage, server_tool_use: { web_search_requests: 2 } },
      }),
      "Gemini's grounding": response("gemini-3.5-flash", { candidates: [{ groundingMetadata: grounding }] }),
      "the AI SDK's grounding": vercel("gemini-3.5-flash", { google: { groundingMetadata: grounding } }),
      "the AI SDK's tool calls": vercel("gpt-5", {}, toolCalls("ws_a", "ws_b", "call_own")),
      "Pydantic AI": pydantic(
        "gpt-5",
        { web_search_requests: 2 },
        reply({ type: "tool_call", name: "web_search", builtin: true }),
      ),
      LiteLLM: litellm("claude-haiku-4-5", {
        "metadata.usage_object": "{'server_tool_use': {'web_search_requests': 2}}",
      }),
    }),
  )("are counted from %s", (_, record) => expect(partsOf(record)).toEqual({ input: 100, output: 10, web_search: 2 }));

  it("have no fee if the SDK counted none, but do in the spans of a release that did not count", () => {
    const sent = { "runlight.api": "openai.responses", ...reply({ ...serverCall, name: "web_search_call" }) };
    expect(partsOf(standard("gpt-5", sent)).web_search).toBe(1);
    expect(partsOf(standard("gpt-5", { ...sent, "runlight.service_tier": "default" })).web_search).toBeUndefined();
  });

  it("are no tool steps, and have no fee if the body shows that a page was only opened", () => {
    const record = openinference("gpt-5", {
      ...listed("ws_a", 0),
      "output.value": { usage, output: [search("ws_a", "open_page")] },
    });
    expect([stepsOf(runOf([record]), "tool"), partsOf(record)]).toEqual([[], { input: 100, output: 10 }]);
  });
});

describe("a bill", () => {
  const charged = (fields) => response("openai/gpt-5", { usage: { ...CHAT_USAGE, ...fields } });

  it.each(
    Object.entries({
      OpenRouter: charged({ cost: 0.21, is_byok: false, cost_details: { upstream_inference_cost: 0.21 } }),
      "OpenRouter with the customer's key": charged({
        cost: 0.01,
        is_byok: true,
        cost_details: { upstream_inference_cost: 0.2 },
      }),
      xAI: charged({ cost_in_usd_ticks: 2_100_000_000 }),
      "Vercel's gateway": vercel("openai/gpt-5", { gateway: { cost: "0.21" } }),
      "OpenRouter in the AI SDK": vercel("openai/gpt-5", { openrouter: { usage: { cost: 0.21 } } }),
      "OpenRouter in Langfuse": langfuse("openai/gpt-5", CHAT_USAGE, { cost_details: { total: 0.21 } }),
      "LiteLLM's proxy": litellm("gpt-5", { "gen_ai.cost.total_cost": 0.21, "metadata.user_api_key_hash": "a1" }),
    }),
  )("from %s wins over the list price", (_, record) => {
    expect(callOf(record).cost).toMatchObject({ usd: expect.closeTo(0.21, 9), source: "billed" });
  });

  it.each(
    Object.entries({
      "an instrumentation's estimate": standard("gpt-5", { "gen_ai.usage.cost": 0.21 }),
      "LiteLLM's figure as a library": litellm("gpt-5", { "gen_ai.cost.total_cost": 0.21 }),
      "a proxy that has no price": litellm("gpt-5", {
        "gen_ai.cost.total_cost": 0,
        "metadata.user_api_key_hash": "a1",
      }),
      "a gateway that leaves the bill to the provider": vercel("openai/gpt-5", {
        gateway: { cost: "0", marketCost: "0.21" },
      }),
      "a negative amount": charged({ cost: -1 }),
    }),
  )("is not %s", (_, record) => expect(callOf(record).cost.source).toBe("list"));
});
