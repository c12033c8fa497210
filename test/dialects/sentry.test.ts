import { expect, it } from "vitest";
import { recordedRun, runOf, runsOf, stepsOf } from "../support/runs.ts";
import { chat, NO_USAGE } from "../support/trace-builder.ts";

const call = (attributes) => chat("call", { parent: "", attributes: { "sentry.op": "gen_ai.chat", ...attributes } });
const ANTHROPIC = { "gen_ai.provider.name": "anthropic", "sentry.origin": "auto.ai.anthropic" };

it("reads an agent and a tool that only their op describes", () => {
  const run = recordedRun("sentry-openai/ok");
  expect(run).toMatchObject({ agent: "weather-agent", answer: "It is sunny in Lisbon.", usage: { cacheRead: 2048 } });
  expect(stepsOf(run, "tool")).toMatchObject([
    { name: "get_weather", arguments: '{"city":"Lisbon"}', result: "sunny" },
  ]);
});

it("reads its names for the cache counts", () => {
  const counts = { "gen_ai.usage.input_tokens.cached": 30, "gen_ai.usage.input_tokens.cache_write": 60 };
  expect(runOf([call(counts)]).usage).toMatchObject({ input: 100, cacheRead: 30, cacheWrite: 60 });
});

it("counts Anthropic's cache as input when only the total has it", () => {
  const { usage } = runOf([call({ ...ANTHROPIC, "gen_ai.usage.total_tokens": 910 })]);
  expect(usage).toMatchObject({ input: 900, output: 10 });
});

it.each([
  ["plain text", "Hello"],
  ["a list of texts", ["Hello"]],
  ["a list of messages", [{ role: "assistant", content: "Hello" }]],
])("reads a reply that is %s", (_, text) => {
  expect(runOf([call({ "gen_ai.response.text": text })]).answer).toBe("Hello");
});

it("takes only the calls from a stream's list of items", () => {
  const items = [{ type: "reasoning" }, { type: "message" }, { type: "function_call", call_id: "c", name: "refund" }];
  expect(stepsOf(runOf([call({ "gen_ai.response.tool_calls": items })]), "tool")).toMatchObject([{ name: "refund" }]);
});

it("makes no run of counting tokens or looking up a model", () => {
  expect(runsOf([call({ ...ANTHROPIC, ...NO_USAGE })])).toEqual([]);
  expect(runsOf([call({ "sentry.op": "gen_ai.models", "gen_ai.response.id": "m", ...NO_USAGE })])).toEqual([]);
});
