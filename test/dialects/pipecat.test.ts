import { expect, it } from "vitest";
import { Redactor } from "../../src/redaction/redactor.ts";
import { redactionSchema } from "../../src/redaction/settings.ts";
import { recordedRun, runOf, stepsOf } from "../support/runs.ts";
import { chat, NO_USAGE, plainSpan } from "../support/trace-builder.ts";

const conversation = plainSpan("root", { parent: "", scope: "pipecat.turn", name: "conversation", ms: 900 });
const service = (name, attributes = {}, at = 0) =>
  chat(name, { scope: "pipecat", name, at, attributes: { "gen_ai.operation.name": name, ...attributes } });

it("finds a tool call in the next call's messages", () => {
  const run = recordedRun("pipecat/ok");
  expect(run).toMatchObject({ agent: "weather-agent", conversationId: "thread-1", answer: "It is sunny in Lisbon." });
  expect(run.attributes).toEqual({ "conversation.type": "voice" });
  expect(stepsOf(run, "tool")).toMatchObject([{ name: "get_weather", result: expect.stringContaining("sunny") }]);
});

it.each([
  ["anthropic", 160],
  ["aws.bedrock", 160],
  ["openai", 100],
  ["gcp.gemini", 100],
])("knows whether the input count of %s has the cache", (provider, input) => {
  const attributes = {
    "gen_ai.provider.name": provider,
    "gen_ai.usage.cache_read.input_tokens": 40,
    "gen_ai.usage.cache_creation_input_tokens": 20,
  };
  expect(runOf([conversation, service("chat", attributes)]).usage).toMatchObject({ input, cacheRead: 40 });
});

it("adds Gemini's reasoning to the output of an older release", () => {
  const attributes = { "gen_ai.provider.name": "gcp.gemini", "gen_ai.usage.reasoning_tokens": 5 };
  expect(runOf([conversation, service("chat", attributes)]).usage.output).toBe(15);
});

it("takes only the response of a realtime model for a call", () => {
  const others = ["stt", "tts", "llm_setup", "llm_request", "llm_tool_result"].map((name) => service(name, NO_USAGE));
  const response = service("llm_response", { ...NO_USAGE, "tokens.prompt": 70, "tokens.completion": 7 });
  expect(runOf([conversation, ...others, response]).steps.slice(1)).toMatchObject([
    { usage: { input: 70, output: 7 } },
  ]);
});

it("joins the two spans of an older realtime tool call", () => {
  const call = { ...NO_USAGE, "tool.call_id": "c1", "tool.function_name": "book" };
  const result = { ...call, "tool.result": '{"error":"full"}', "tool.result_status": "error" };
  const spans = [
    service("llm_tool_call", { ...call, "tool.arguments": "{}" }),
    service("llm_tool_result", result, 200),
  ];
  expect(runOf([conversation, ...spans]).steps.slice(1)).toMatchObject([
    { kind: "tool", name: "book", arguments: "{}", error: { message: '{"error":"full"}' } },
  ]);
});

it.each([
  ["pipecat", { "tools.count": "2" }],
  ["shop", { system: "billing", transcript: "on", tools: "all", "tools.count": "2" }],
])("takes its bare names for content only in its own spans: %s", (scope, kept) => {
  const sent = { system: "billing", transcript: "on", tools: "all", "tools.count": 2 };
  const span = chat("call", { parent: "", scope, attributes: sent });
  expect(runOf([span]).attributes).toEqual(kept);
  new Redactor(redactionSchema.parse({ content: "drop" })).redact(span);
  expect(Object.keys(sent).filter((key) => span.attributes.has(key))).toEqual(Object.keys(kept));
});
