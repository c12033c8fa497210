import { expect, it } from "vitest";
import { runOf, runsOf } from "../support/runs.ts";
import { chat, plainSpan } from "../support/trace-builder.ts";

const served = (parent, id = "chatcmpl-1") =>
  plainSpan("served", {
    parent,
    at: 10,
    ms: 50,
    name: "llm_request",
    service: "inference",
    scope: "vllm.llm_engine",
    attributes: {
      "gen_ai.request.id": id,
      "gen_ai.usage.prompt_tokens": 100,
      "gen_ai.usage.completion_tokens": 10,
      "gen_ai.latency.time_to_first_token": 0.02,
    },
  });

it("makes a run of a request that names no model", () => {
  expect(runOf([served("")])).toMatchObject({
    ending: "normal",
    usage: { input: 100, output: 10 },
    costUsd: null,
    steps: [{ kind: "model", provider: "vllm", responseId: "chatcmpl-1", timeToFirstTokenMs: 20 }],
  });
});

it("counts a call once with its client's span, and not at a vendor's price", () => {
  const run = runOf([chat("client", { parent: "" }), served("client")]);
  expect(run).toMatchObject({ usage: { input: 100 }, costUsd: null, steps: [{ model: "gpt-4o", provider: "vllm" }] });
});

it("tells embeddings by their id", () => {
  expect(runOf([served("", "embd-1")]).steps).toMatchObject([{ operation: "embeddings" }]);
});

it("makes no run of the server's start", () => {
  const attributes = { "gen_ai.request.model": "qwen" };
  expect(runsOf([plainSpan("load", { name: "Load LLM", scope: "vllm.tracing.otel", attributes })])).toEqual([]);
});
