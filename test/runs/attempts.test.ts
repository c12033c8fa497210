import { expect, it } from "vitest";
import { SPAN_KIND } from "../../src/otlp/record.ts";
import { runOf, stepsOf } from "../support/runs.ts";
import { chat, failedChat, plainSpan, root } from "../support/trace-builder.ts";

const post = (id, at, status, host = "api.openai.com") =>
  plainSpan(id, {
    name: "POST",
    parent: "call",
    kind: SPAN_KIND.client,
    scope: "httpx",
    at,
    attributes: { "http.url": `https://${host}/v1/responses`, "http.status_code": status },
  });
const attempts = (...spans) =>
  stepsOf(runOf([root(), ...spans]), "model").map(({ model, attempt, error, usage }) => [
    model,
    attempt,
    error?.class,
    usage.input,
  ]);

it("makes a step of each failed HTTP request that a model span retried", () => {
  expect(attempts(chat("call", { ms: 2000 }), post("a", 10, 429), post("b", 500, 503), post("c", 1500, 200))).toEqual([
    ["gpt-4o", 1, "rate_limit", null],
    ["gpt-4o", 2, "overloaded", null],
    ["gpt-4o", 3, undefined, 100],
  ]);
});

it("counts the last request once when every attempt fails", () => {
  expect(attempts(failedChat("call", { ms: 2000 }), post("a", 10, 429), post("b", 500, 429))).toHaveLength(2);
});

it("takes neither a request to another server nor several that succeeded for attempts", () => {
  const call = chat("call", { ms: 2000 });
  expect(attempts(call, post("a", 10, 404, "auth.example.com"), post("b", 500, 200))).toHaveLength(1);
  expect(attempts(call, post("a", 10, 200), post("b", 500, 200))).toHaveLength(1);
});

it("leaves the attempts to a model span that reports them", () => {
  const reported = [failedChat("first", { parent: "call", at: 5 }), chat("second", { parent: "call", at: 490 })];
  expect(attempts(chat("call", { ms: 2000 }), ...reported, post("a", 10, 429), post("b", 500, 200))).toHaveLength(2);
});
