import { expect, it } from "vitest";
import { evaluateRun } from "../../src/detectors/evaluate.ts";
import { policySchema } from "../../src/detectors/policy.ts";
import { runOf } from "../support/runs.ts";
import { chat, event, plainSpan, root, tool } from "../support/trace-builder.ts";

const policy = policySchema.parse({});
const exceptionsOf = (...records) =>
  evaluateRun(runOf([chat("call"), ...records]), { policy }).findings.map(({ label, exception }) => [label, exception]);

const KEY_ERROR = { type: "KeyError", message: "'A-1'", stack: '  File "/app/orders.py", line 4, in refund' };
const attributes = {
  "exception.type": KEY_ERROR.type,
  "exception.message": KEY_ERROR.message,
  "exception.stacktrace": KEY_ERROR.stack,
};
const error = "KeyError: 'A-1'";
const thrown = { error, events: [{ name: "exception", attributes }] };

it.each([
  ["its span's event", [root(thrown)]],
  ["its span's attributes", [root({ error, attributes })]],
  ["a log record in its span", [root({ error: "" }), event("", { spanId: "root", attributes })]],
  ["a span below it", [root({ error }), plainSpan("node", { at: 200, ...thrown })]],
  ["the span above it", [root({ parent: "http", error }), plainSpan("http", { parent: "", ms: 11_000, ...thrown })]],
])("gives a crashed run the exception from %s", (_, records) => {
  expect(exceptionsOf(...records)).toEqual([["unexplained_failure", KEY_ERROR]]);
});

it("gives a tool's error its exception", () => {
  expect(exceptionsOf(root(), tool("tool", "refund", { at: 200, ...thrown }))).toEqual([["tool_error", KEY_ERROR]]);
});

it("does not fail a run for a logged exception, or blame one that had another message", () => {
  expect(exceptionsOf(root(), event("exception", { spanId: "root", attributes }))).toEqual([]);
  for (const other of [plainSpan("node", { at: 200, ...thrown }), event("exception", { spanId: "root", attributes })])
    expect(exceptionsOf(root({ error: "gave up" }), other)).toEqual([["unexplained_failure", undefined]]);
});
