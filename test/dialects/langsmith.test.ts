import { expect, it } from "vitest";
import { recordedRun, runOf, stepsOf } from "../support/runs.ts";
import { chat, NO_USAGE } from "../support/trace-builder.ts";

const llm = (attributes) => chat("call", { parent: "", attributes: { "langsmith.span.kind": "llm", ...attributes } });

it.each(["langsmith-openai", "langsmith-langchain"])("reads who took part in a run of %s", (name) => {
  const run = recordedRun(`${name}/ok`);
  expect(run).toMatchObject({ agent: "weather-agent", conversationId: "thread-1", userId: "user-1" });
  expect(run).toMatchObject({ answer: "It is sunny in Lisbon.", usage: { cacheRead: 2048, reasoning: 64 } });
  expect(stepsOf(run, "tool")).toMatchObject([{ arguments: '{"city":"Lisbon"}', result: "sunny" }]);
});

it("takes no chain, prompt or retriever for a model call", () => {
  const run = recordedRun("langsmith-langchain/retrieval");
  expect(run.steps).toMatchObject([
    { kind: "retrieval", output: "Lisbon has 300 sunny days a year." },
    { kind: "model" },
  ]);
  expect(run).toMatchObject({ unmeteredCalls: 0, usage: { input: 1600 } });
});

it("finds the real exception inside the one that LangSmith records", () => {
  const [{ error }] = stepsOf(recordedRun("langsmith-openai/toolerror"), "tool");
  expect(error).toMatchObject({ type: "RuntimeError", message: "weather backend unavailable" });
  expect(error.exception.stack).toMatch(/^Traceback[^$]*in get_weather/);
});

it.each([
  "{'audio': 0, 'cache_read': 50, 'cache_creation': 20}",
  '{"cache_read":50,"cache_creation":20}',
  "{'priority_cache_read': 50, 'cache_creation': 0, 'ephemeral_5m_input_tokens': 20}",
])("reads the cache counts from %s", (details) => {
  const { usage } = runOf([llm({ "gen_ai.usage.input_token_details": details })]);
  expect(usage).toMatchObject({ input: 100, cacheRead: 50, cacheWrite: 20 });
});

it("prefers the real provider to the one guessed from the model's name", () => {
  const run = runOf([llm({ "langsmith.metadata.ls_provider": "azure", "langsmith.trace.session_id": "a project" })]);
  expect(run).toMatchObject({ conversationId: "", steps: [{ provider: "azure.ai.openai" }] });
});

it("reads a cancellation from the run's status", () => {
  expect(runOf([llm({ "langsmith.metadata.ls_run_status": "cancelled" })]).ending).toBe("cancelled");
});

it.each(["langsmith.usage_metadata", "langsmith.metadata.usage_metadata"])("falls back on the usage in %s", (key) => {
  const usage = { input_tokens: 70, output_tokens: 7, input_token_details: { cache_read: 50 } };
  expect(runOf([llm({ ...NO_USAGE, [key]: usage })]).usage).toMatchObject({ input: 70, output: 7, cacheRead: 50 });
});
