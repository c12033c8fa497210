import { expect, it } from "vitest";
import { evaluateRun } from "../../src/detectors/evaluate.ts";
import { policySchema } from "../../src/detectors/policy.ts";
import { runOf, stepsOf } from "../support/runs.ts";
import { assistant, chat, root, tool, user } from "../support/trace-builder.ts";

function outcomeOf(records) {
  const { ending, findings } = evaluateRun(runOf(records), { policy: policySchema.parse({}) });
  return [ending, ...findings.map(({ label }) => label)];
}

it.each([
  ["limit_turns", ["limit", "step_limit"]],
  ["limit_total_tokens", ["limit", "budget_exceeded"]],
  ["cancelled", ["cancelled"]],
  ["end_turn", ["normal"]],
])("reads the stop reason %s of a Strands agent, in either of its formats", (reason, outcome) => {
  const events = [
    { name: "gen_ai.choice", attributes: { finish_reason: reason } },
    {
      name: "gen_ai.client.inference.operation.details",
      attributes: { "gen_ai.output.messages": [{ role: "assistant", parts: [], finish_reason: reason }] },
    },
  ];
  for (const event of events)
    expect(outcomeOf([root({ scope: "strands.telemetry.tracer", events: [event] }), chat("call")])).toEqual(outcome);
});

it("recognises the last call by which smolagents answers at its limit", () => {
  const input = [user("Based on the above, please provide an answer to the following user task:\nFind it.")];
  expect(outcomeOf([root(), chat("call", { input, output: assistant("It is unknown.") })])).toEqual([
    "limit",
    "step_limit",
  ]);
});

it("reads a text result that a span holds as JSON as the model sees it", () => {
  const run = runOf([
    root(),
    tool("a", "weather", { result: '"Sunny"' }),
    tool("b", "quote", { at: 20, result: '"To be" it says' }),
  ]);
  expect(stepsOf(run, "tool").map(({ result }) => result)).toEqual(["Sunny", '"To be" it says']);
});
