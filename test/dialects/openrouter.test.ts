import { expect, it } from "vitest";
import { runOf, runsOf } from "../support/runs.ts";
import { chat, NO_USAGE } from "../support/trace-builder.ts";

const generation = (attributes, fields = {}) =>
  chat("root", {
    parent: "",
    scope: "openrouter",
    name: "LLM Generation",
    attributes: {
      "span.type": "generation",
      "trace.name": "OpenRouter Request",
      "gen_ai.request.model": "openai/gpt-4o",
      "trace.metadata.openrouter.provider_name": "Azure",
      ...attributes,
    },
    ...fields,
  });
const costOf = (attributes) => runOf([generation(attributes)]).steps[0].cost;

it("names the provider that served the call, and the application's agent", () => {
  const run = runOf([generation({ "trace.name": "support", "session.id": "s1", "trace.metadata.environment": "eu" })]);
  expect(run).toMatchObject({ agent: "support", conversationId: "s1", environment: "eu" });
  expect(run.steps).toMatchObject([{ provider: "azure.ai.openai", gateway: "openrouter" }]);
});

it("prefers the bill to the list price, even a bill of nothing", () => {
  expect(costOf({ "gen_ai.usage.total_cost": 0.5 })).toMatchObject({ usd: 0.5, source: "billed" });
  expect(costOf({ "gen_ai.usage.total_cost": 0 })).toMatchObject({ usd: 0, source: "billed" });
  expect(costOf({ "gen_ai.usage.input_cost": 0.5, "gen_ai.usage.output_cost": 0.25 })).toMatchObject({ usd: 0.75 });
});

it("uses the list price when the customer's own key paid", () => {
  const attributes = { "gen_ai.usage.total_cost": 0, "trace.metadata.provider_responses": [{ is_byok: true }] };
  expect(costOf(attributes).source).toBe("list");
});

it("reads the reply and the tools from its own completion object", () => {
  const completion = { completion: "Hello", reasoning: "Hm", rawRequest: { tools: [{ name: "refund" }] } };
  expect(runOf([generation({ "gen_ai.completion": completion })]).steps).toMatchObject([
    { output: { text: "Hello", reasoning: "Hm" }, tools: [{ name: "refund" }] },
  ]);
});

it("counts a request once, whatever its attempts", () => {
  const part = (spanId, name, error) =>
    generation({ "span.type": "span", ...NO_USAGE }, { spanId, parent: "root", name, error });
  const run = runOf([generation({}), part("a", "provider attempt 1: OpenAI", "429"), part("b", "generation")]);
  expect(run).toMatchObject({ ending: "normal", steps: [{ kind: "model", error: null }] });
});

it("fails a call by its level", () => {
  expect(runOf([generation({ "span.level": "ERROR" })]).ending).toBe("error");
});

it("makes no run of a test of the destination", () => {
  expect(runsOf([generation({}, { name: "Test Generation" })])).toEqual([]);
});
