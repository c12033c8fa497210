/** Emitters with no recording, written from their documentation and source in the shape of the recorded cases. */
import { log } from "../support/records.ts";
import {
  assistant,
  chat,
  failedChat,
  plainSpan,
  root,
  T0,
  toolCalls,
  toolResult,
  user,
} from "../support/trace-builder.ts";

const ANSWER = "It is sunny in Lisbon.";
const ARGS = '{"city":"Lisbon"}';
const LIMITED = "429 Rate limit reached. Please try again in 1s.";

/** Two calls of 1,500 input tokens (1,024 cached) and 60 output tokens (32 reasoning), and one tool call between. */
const TRUTH = {
  ok: { model_calls: 2, tool_calls_requested: 1, input_tokens: 3000, cached_input_tokens: 2048, output_tokens: 120 },
  ratelimit: { model_calls: 1, tool_calls_requested: 0, input_tokens: 0, output_tokens: 0 },
};

/** `call(turn)` gives the attributes of the first and the second call, and `tool` those of the tool between them. */
function spans({ scope = "test", name = "call", call, failed, tool = undefined }) {
  const top = plainSpan("root", { parent: "", ms: 1000 });
  const calls = [0, 1].map((turn) =>
    plainSpan(`call${turn}`, { scope, name, at: 10 + 200 * turn, attributes: call(turn) }),
  );
  return {
    ok: [top, ...calls, ...(tool ? [plainSpan("tool", { scope, at: 150, ms: 10, ...tool })] : [])],
    ratelimit: [top, plainSpan("call", { scope, name, at: 10, error: LIMITED, attributes: failed })],
  };
}

export const events = (prefix, shared, list) =>
  list.map(([at, name, attributes]) =>
    log({
      time: T0 + at,
      body: name.includes(".") ? "" : `${prefix}${name}`,
      attributes: { "event.name": name, ...shared, ...attributes },
    }),
  );

const gemini = (...parts) => ({ role: "model", parts });
const GEMINI_CALL = gemini({ functionCall: { name: "get_weather", args: { city: "Lisbon" } } });
const GEMINI_HISTORY = [
  { role: "user", parts: [{ text: "Weather?" }] },
  GEMINI_CALL,
  { role: "user", parts: [{ functionResponse: { name: "get_weather", response: { output: "sunny" } } }] },
];

export const claude = (list) => events("claude_code.", { "session.id": "s1", "prompt.id": "p1" }, list);
export const CLAUDE_CALL = {
  model: "claude-sonnet-4-5",
  duration_ms: "90",
  input_tokens: "276",
  cache_read_tokens: "1024",
  cache_creation_tokens: "200",
  output_tokens: "60",
};

export const codex = (list) => events("", { "conversation.id": "c1", model: "gpt-5" }, list);
export const codexCall = (at) => [
  [at, "codex.api_request", { duration_ms: "20", "http.response.status_code": 200, attempt: 0 }],
  [at + 10, "codex.sse_event", { "event.kind": "response.output_text.delta", duration_ms: "3" }],
  [at + 50, "codex.sse_event", { "event.kind": "response.completed", duration_ms: "1" }],
  [
    at + 51,
    "codex.sse_event",
    {
      "event.kind": "response.completed",
      input_token_count: "1500",
      cached_token_count: 1024,
      output_token_count: "60",
      reasoning_token_count: 32,
    },
  ],
];

export const geminiCli = (list) => events("", { "session.id": "s1", prompt_id: "p1", model: "gemini-2.5-pro" }, list);
const geminiCall = (at, turn) => [
  [at, "gemini_cli.api_request", { request_text: GEMINI_HISTORY.slice(0, 1 + 2 * turn) }],
  [
    at + 90,
    "gemini_cli.api_response",
    {
      duration_ms: 90,
      status_code: 200,
      input_token_count: 1500,
      cached_content_token_count: 1024,
      output_token_count: 28,
      thoughts_token_count: 32,
      response_text: { candidates: [{ content: turn ? gemini({ text: ANSWER }) : GEMINI_CALL }] },
    },
  ],
];

const COUNTS = {
  "gen_ai.usage.input_tokens": 1500,
  "gen_ai.usage.cache_read.input_tokens": 1024,
  "gen_ai.usage.output_tokens": 60,
};

const MCP = { "mcp.method.name": "tools/call", "jsonrpc.request.id": "7" };

const EMITTERS = {
  "claude-code": {
    ok: claude([
      [0, "user_prompt", { prompt: "<REDACTED>" }],
      [100, "api_request", { ...CLAUDE_CALL, request_id: "req_1" }],
      [110, "tool_decision", { tool_name: "get_weather", tool_use_id: "t1", decision: "accept", source: "config" }],
      [150, "tool_result", { tool_name: "get_weather", tool_use_id: "t1", success: "true", duration_ms: "30" }],
      [300, "api_request", { ...CLAUDE_CALL, request_id: "req_2" }],
    ]),
    ratelimit: claude([
      [0, "user_prompt", {}],
      [100, "api_error", { model: "claude-sonnet-4-5", error: "Too many requests", status_code: "429", attempt: 11 }],
    ]),
  },
  codex: {
    ok: codex([
      [0, "codex.conversation_starts", { provider_name: "OpenAI" }],
      [1, "codex.user_prompt", { prompt: "[REDACTED]" }],
      ...codexCall(30),
      [150, "codex.tool_result", { tool_name: "get_weather", call_id: "c", arguments: ARGS, success: "true" }],
      ...codexCall(200),
    ]),
    ratelimit: codex([
      [0, "codex.user_prompt", {}],
      [50, "codex.api_request", { duration_ms: "20", "http.response.status_code": 429 }],
    ]),
  },
  "gemini-cli": {
    ok: geminiCli([
      [0, "gemini_cli.user_prompt", { prompt: "Weather?" }],
      ...geminiCall(10, 0),
      [
        150,
        "gemini_cli.tool_call",
        { function_name: "get_weather", function_args: ARGS, success: true, duration_ms: 9 },
      ],
      ...geminiCall(200, 1),
    ]),
    ratelimit: geminiCli([
      [10, "gemini_cli.api_request", {}],
      [60, "gemini_cli.api_error", { error: "Too many requests", status_code: 429, duration_ms: 50 }],
    ]),
  },
  mcp: {
    ok: [
      root(),
      chat("call0", { at: 10, input: [user("Weather?")], output: toolCalls(["c", "get_weather"]), attributes: COUNTS }),
      plainSpan("client", { at: 150, ms: 20, name: "tools/call get_weather", attributes: MCP }),
      plainSpan("server", {
        parent: "client",
        at: 155,
        ms: 9,
        kind: 2,
        name: "tools/call get_weather",
        attributes: MCP,
      }),
      plainSpan("list", { at: 5, ms: 1, attributes: { "mcp.method.name": "tools/list" } }),
      chat("call1", { at: 200, input: [toolResult("c", "sunny")], output: assistant(ANSWER), attributes: COUNTS }),
    ],
    ratelimit: [root(), failedChat("call", { at: 10 })],
  },
  adk: spans({
    scope: "gcp.vertex.agent",
    name: "call_llm",
    failed: { "gen_ai.request.model": "gemini-2.5-pro" },
    call: (turn) => ({
      "gen_ai.system": "gcp.vertex.agent",
      "gen_ai.request.model": "gemini-2.5-pro",
      "gen_ai.usage.input_tokens": 1500,
      "gen_ai.usage.output_tokens": 28,
      "gcp.vertex.agent.llm_request": { model: "gemini-2.5-pro", contents: GEMINI_HISTORY.slice(0, 1 + 2 * turn) },
      "gcp.vertex.agent.llm_response": {
        content: turn ? gemini({ text: ANSWER }) : GEMINI_CALL,
        usage_metadata: {
          prompt_token_count: 1500,
          cached_content_token_count: 1024,
          candidates_token_count: 28,
          thoughts_token_count: 32,
          total_token_count: 1560,
        },
      },
    }),
    tool: { name: "execute_tool get_weather", attributes: { "gcp.vertex.agent.tool_call_args": ARGS } },
  }),
  "any-agent": spans({
    failed: { "gen_ai.operation.name": "call_llm", "gen_ai.request.model": "openai/gpt-4o" },
    call: (turn) => ({
      "gen_ai.operation.name": "call_llm",
      "gen_ai.request.model": "openai/gpt-4o",
      "gen_ai.output": turn ? ANSWER : [{ "tool.name": "get_weather", "tool.args": ARGS }],
      ...COUNTS,
    }),
  }),
  "openllmetry-numbered": spans({
    failed: { "llm.request.type": "chat", "gen_ai.request.model": "gpt-4o" },
    call: (turn) => ({
      "llm.request.type": "chat",
      "gen_ai.system": "OpenAI",
      "gen_ai.request.model": "gpt-4o",
      "gen_ai.usage.prompt_tokens": 1500,
      "gen_ai.usage.cache_read_input_tokens": 1024,
      "gen_ai.usage.completion_tokens": 60,
      "llm.request.functions.0.name": "get_weather",
      "gen_ai.prompt.0.role": "user",
      "gen_ai.prompt.0.content": "Weather?",
      "gen_ai.completion.0.role": "assistant",
      ...(turn
        ? {
            "gen_ai.prompt.1.role": "assistant",
            "gen_ai.prompt.1.tool_calls.0.name": "get_weather",
            "gen_ai.prompt.2.role": "tool",
            "gen_ai.prompt.2.content": "sunny",
            "gen_ai.completion.0.content": ANSWER,
          }
        : {
            "gen_ai.completion.0.tool_calls.0.name": "get_weather",
            "gen_ai.completion.0.tool_calls.0.arguments": ARGS,
          }),
    }),
  }),
  "openinference-anthropic-js": spans({
    scope: "@arizeai/openinference-instrumentation-anthropic",
    failed: { "openinference.span.kind": "LLM", "llm.model_name": "claude-sonnet-4-5" },
    call: (turn) => ({
      "openinference.span.kind": "LLM",
      "llm.model_name": "claude-sonnet-4-5",
      "llm.token_count.prompt": 476,
      "llm.token_count.prompt_details.cache_read": 1024,
      "llm.token_count.completion": 60,
      "output.value": {
        role: "assistant",
        content: [
          turn ? { type: "text", text: ANSWER } : { type: "tool_use", id: "t", name: "get_weather", input: {} },
        ],
        usage: { input_tokens: 476, cache_read_input_tokens: 1024, output_tokens: 60 },
      },
    }),
  }),
  "vercel-ai4-anthropic": spans({
    failed: { "ai.operationId": "ai.generateText.doGenerate", "ai.model.id": "claude-sonnet-4-5" },
    call: (turn) => ({
      "ai.operationId": "ai.generateText.doGenerate",
      "ai.model.provider": "anthropic.messages",
      "ai.model.id": "claude-sonnet-4-5",
      "ai.usage.promptTokens": 276,
      "ai.usage.completionTokens": 60,
      "ai.response.providerMetadata": { anthropic: { cacheReadInputTokens: 1024, cacheCreationInputTokens: 200 } },
      "ai.response.text": turn ? ANSWER : undefined,
      "ai.response.toolCalls": turn ? undefined : [{ toolCallId: "t", toolName: "get_weather", args: ARGS }],
    }),
  }),
  "spring-ai-2-anthropic": spans({
    scope: "org.springframework.boot",
    failed: { "gen_ai.operation.name": "chat", "gen_ai.request.model": "gpt-4o", "gen_ai.response.model": "none" },
    call: () => ({
      "gen_ai.operation.name": "chat",
      "gen_ai.system": "anthropic",
      "gen_ai.request.model": "claude-sonnet-4-5",
      ...COUNTS,
      "gen_ai.usage.input_tokens": 476,
      "gen_ai.usage.total_tokens": 536,
    }),
    tool: {
      attributes: {
        "gen_ai.operation.name": "execute_tool",
        "spring.ai.kind": "tool_call",
        "spring.ai.tool.definition.name": "get_weather",
      },
    },
  }),
  openrouter: spans({
    scope: "openrouter",
    name: "LLM Generation",
    failed: { "gen_ai.operation.name": "chat", "gen_ai.request.model": "openai/gpt-4o" },
    call: (turn) => ({
      "gen_ai.operation.name": "chat",
      "gen_ai.request.model": "openai/gpt-4o",
      "gen_ai.completion": turn
        ? { completion: ANSWER, reasoning: null }
        : { completion: "", toolCalls: [{ id: "c", function: { name: "get_weather", arguments: ARGS } }] },
      ...COUNTS,
    }),
  }),
  "never-seen": spans({
    name: "acme.llm",
    failed: { "gen_ai.request.model": "gpt-4o" },
    call: (turn) => ({
      "gen_ai.request.model": "gpt-4o",
      "gen_ai.completion": { choices: [{ message: turn ? assistant(ANSWER) : toolCalls(["c", "get_weather"]) }] },
      ...COUNTS,
    }),
  }),
};

export const writtenCases = () =>
  Object.entries(EMITTERS).flatMap(([instrumentation, scenarios]) =>
    Object.entries(scenarios).map(([scenario, records]) => ({
      name: `${instrumentation}/${scenario}`,
      scenario,
      truth: TRUTH[scenario],
      records,
    })),
  );
