import { expect, it } from "vitest";
import { isContent } from "../../src/contract/content.ts";
import { recordedRun, runOf, runsOf, stepsOf } from "../support/runs.ts";
import { plainSpan } from "../support/trace-builder.ts";

const traced = (id, type, { values = {}, ...fields } = {}) =>
  plainSpan(id, {
    scope: "mlflow.tracing.provider",
    attributes: Object.fromEntries(
      Object.entries({ "mlflow.spanType": type, ...values }).map(([key, value]) => [key, JSON.stringify(value)]),
    ),
    ...fields,
  });

it.each(["mlflow-openai", "mlflow-genai", "mlflow-langchain"])("reads who took part in a run of %s", (name) => {
  const run = recordedRun(`${name}/ok`);
  expect(run).toMatchObject({ agent: "weather-agent", conversationId: "thread-1", userId: "user-1" });
  expect(run).toMatchObject({ answer: "It is sunny in Lisbon.", usage: { cacheRead: 2048 }, dialects: ["mlflow"] });
  expect(stepsOf(run, "tool")).toMatchObject([
    { arguments: expect.stringMatching(/^{"city": ?"Lisbon"}$/), result: "sunny" },
  ]);
});

it("reads a retriever's documents", () => {
  const run = recordedRun("mlflow-langchain/retrieval");
  expect(stepsOf(run, "retrieval")).toMatchObject([{ output: "Lisbon has 300 sunny days a year." }]);
});

it("does not add the cache to an input count that has it", () => {
  const usage = {
    input_tokens: 9000,
    output_tokens: 10,
    cache_read_input_tokens: 2000,
    cache_creation_input_tokens: 1000,
    cache_creation_input_tokens_above_1hr: 400,
  };
  const run = runOf([traced("call", "CHAT_MODEL", { values: { "mlflow.chat.tokenUsage": usage } })]);
  expect(run.usage).toMatchObject({ input: 9000, cacheRead: 2000, cacheWrite: 1000, cacheWriteHour: 400 });
});

it("counts an agent's total only once", () => {
  const values = { "mlflow.chat.tokenUsage": { input_tokens: 100, output_tokens: 10 } };
  const run = runOf([traced("root", "AGENT", { parent: "", values }), traced("call", "LLM", { values })]);
  expect(run.usage).toMatchObject({ input: 100, output: 10 });
});

it("makes no run of a method that generates nothing", () => {
  expect(runsOf([traced("count", "LLM", { name: "Models.count_tokens" }), traced("parse", "PARSER")])).toEqual([]);
});

it("gives a run the application's attributes without their quotes, and no content", () => {
  const values = { "tenant.id": "acme", "mlflow.spanInputs": "a secret", "mlflow.traceRequestId": "tr-1" };
  expect(runOf([traced("root", "AGENT", { parent: "", values })]).attributes).toEqual({ "tenant.id": "acme" });
  expect(["mlflow.spanOutputs", "mlflow.chunk.value"].every(isContent)).toBe(true);
});
