import { expect, it } from "vitest";
import { recordedRun, runOf, stepsOf } from "../support/runs.ts";
import { plainSpan } from "../support/trace-builder.ts";

const span = (id, name, fields = {}) => plainSpan(id, { scope: "livekit-agents", name, ...fields });
const session = span("root", "agent_session", {
  parent: "",
  ms: 900,
  attributes: { "lk.agent_label": "concierge", "lk.room_name": "room-7" },
});
const MODEL = { "gen_ai.request.model": "gpt-4o" };
const USAGE = { ...MODEL, "gen_ai.usage.input_tokens": 100, "gen_ai.usage.output_tokens": 10 };
const request = (attributes, fields = {}) =>
  span("request", "llm_request", { attributes: { ...USAGE, ...attributes }, ...fields });

it("makes one agent of a session and its turns", () => {
  const run = recordedRun("livekit/toolerror");
  expect(run).toMatchObject({ agent: "weather_agent", answer: "It is sunny in Lisbon.", usage: { cacheRead: 2048 } });
  expect(run.steps.map(({ kind }) => kind)).toEqual(["agent", "model", "tool", "model"]);
  expect(stepsOf(run, "tool")[0].error.message).toBe("weather backend unavailable");
});

it("reads an older release's tool, room and user", () => {
  const attributes = {
    "lk.function_tool.name": "book",
    "lk.function_tool.arguments": '{"day":1}',
    "lk.function_tool.output": "Fully booked",
    "lk.function_tool.is_error": true,
  };
  const run = runOf([
    session,
    span("a", "agent_speaking", { attributes: { "lk.participant_identity": "agent-1" } }),
    span("b", "user_turn", { at: 5, attributes: { "lk.participant_identity": "caller-1" } }),
    span("tool", "function_tool", { attributes }),
  ]);
  expect(run).toMatchObject({ agent: "concierge", conversationId: "room-7", userId: "caller-1" });
  expect(stepsOf(run, "tool")).toMatchObject([
    { name: "book", arguments: '{"day":1}', error: { message: "Fully booked" } },
  ]);
});

it.each([
  ["Python", { request_id: "r1", ttft: 0.25, prompt_cached_tokens: 60, metadata: { model_provider: "api.groq.com" } }],
  ["Node", { requestId: "r1", ttftMs: 250, promptCachedTokens: 60, metadata: { modelProvider: "api.groq.com" } }],
])("reads a request's metrics from %s", (_, metrics) => {
  expect(stepsOf(runOf([session, request({ "lk.llm_metrics": metrics })]), "model")).toMatchObject([
    { responseId: "r1", timeToFirstTokenMs: 250, provider: "groq", usage: { input: 100, cacheRead: 60 } },
  ]);
});

it("takes no speech, turn detection, node or adapter for a model call", () => {
  const run = runOf([
    session,
    ...["tts_node", "tts_request", "user_turn", "eou_detection", "llm_node"].map((name) =>
      span(name, name, { attributes: MODEL }),
    ),
    span("adapter", "llm_fallback_adapter", { attributes: { ...USAGE, "gen_ai.operation.name": "chat" } }),
    request({}, { parent: "adapter" }),
    span("attempt", "llm_request_run", { parent: "request", attributes: MODEL }),
  ]);
  expect(stepsOf(run, "model")).toHaveLength(1);
  expect(run).toMatchObject({ usage: { input: 100 }, unmeteredCalls: 0 });
});

it("counts a failed attempt that the request recovered from", () => {
  const run = runOf([
    session,
    request({}),
    span("first", "llm_request_run", { parent: "request", ms: 10, error: "429 Rate limit reached" }),
    span("second", "llm_request_run", { parent: "request", at: 20, ms: 10 }),
  ]);
  expect(run.ending).toBe("normal");
  expect(stepsOf(run, "model")).toMatchObject([{ model: "gpt-4o", error: { class: "rate_limit" } }, { error: null }]);
});

it("reads the tool calls of an older request from its events or its node", () => {
  const listed = JSON.stringify({ id: "c1", type: "function", function: { name: "book", arguments: "{}" } });
  const events = [{ name: "gen_ai.choice", attributes: { role: "assistant", tool_calls: [listed] } }];
  const attributes = { "lk.response.function_calls": [{ id: "item", callId: "c1", name: "book", args: "{}" }] };
  for (const spans of [
    [request({}, { events })],
    [span("node", "llm_node", { attributes }), request({}, { parent: "node" })],
  ])
    expect(stepsOf(runOf([session, ...spans]), "tool")).toMatchObject([{ name: "book", callId: "c1" }]);
});

it("reads a realtime model's usage from an older release's turn", () => {
  const attributes = {
    ...USAGE,
    "gen_ai.usage.input_cached_tokens": 40,
    "lk.realtime_model_metrics": { cancelled: true },
  };
  expect(stepsOf(runOf([session, span("turn", "agent_turn", { attributes })]), "model")).toMatchObject([
    { usage: { input: 100, cacheRead: 40 }, finishReason: "cancelled" },
  ]);
});
