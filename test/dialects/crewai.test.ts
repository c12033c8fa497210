import { expect, it } from "vitest";
import { runOf } from "../support/runs.ts";
import { chat, plainSpan } from "../support/trace-builder.ts";

it.each(["Analyst._execute_core", "Analyst.kickoff"])("names the agent of %s after its role", (name) => {
  const attributes = { "openinference.span.kind": "AGENT", "graph.node.id": "Analyst\n" };
  const agent = plainSpan("root", { parent: "", name, scope: "openinference.instrumentation.crewai", attributes });
  expect(runOf([agent, chat("call")]).agent).toBe("Analyst");
});
