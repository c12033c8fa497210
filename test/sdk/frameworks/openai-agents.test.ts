import "../../../sdk/src/register.ts";
import * as agents from "@openai/agents";
import { beforeAll, describe, expect, test } from "vitest";
import { z } from "zod";
import { instrumentOpenAiAgents } from "../../../sdk/src/index.ts";
import { useSdk } from "../support/recording.ts";
import { call, say, turns } from "../support/script.ts";
import { MCP_FAILURE, outline, QUERY, REFUND, testCommonUses } from "./common.ts";

const sdk = useSdk();
/** The current release hides the exceptions that its default `errorFunction` handles. */
const QUIRKS = { endsStreamsSilently: true, redactsErrors: Boolean(process.env.TEST_CLIENTS) };

beforeAll(() => {
  // The default processor would upload the traces.
  agents.setTraceProcessors([]);
  agents.setDefaultOpenAIClient(sdk.openai);
});

const toolOf = (name, execute, more) => agents.tool({ name, description: name, parameters: QUERY, execute, ...more });
const agentOf = (name, more) => new agents.Agent({ name, model: "gpt-4o", ...more });

async function runOf(agent, input, { thread, stream, maxSteps, signal, ...config } = {}) {
  const runner = new agents.Runner({ groupId: thread, ...config });
  const result = await runner.run(agent, input, { stream, maxTurns: maxSteps, signal });
  if (stream) for await (const _ of result);
  await result.completed;
  return result;
}

async function ask(prompt, { name, tools, ...options }) {
  const agent = agentOf(name, { tools: Object.entries(tools).map((entry) => toolOf(...entry)) });
  const result = await runOf(agent, prompt, options);
  return result.cancelled ? undefined : result.finalOutput;
}

const support = () => agentOf("support", { tools: [toolOf("refund", () => "done", { needsApproval: true })] });

async function pause(prompt, options, agent = support()) {
  const saved = (await runOf(agent, prompt, options)).state.toString();
  return async (isApproved) => {
    const state = await agents.RunState.fromString(agent, saved);
    for (const item of state.getInterruptions()) state[isApproved ? "approve" : "reject"](item);
    await runOf(agent, state, options);
  };
}

describe.each(["on", "off"])("with the framework's tracing %s", (tracing) => {
  beforeAll(() => agents.setTracingDisabled(tracing === "off"));

  describe.concurrent("common uses", () => testCommonUses(sdk, { ask, pause, ...QUIRKS }));

  test.concurrent("a handoff is a tool call, and the next agent has the later steps", async () => {
    const billing = agentOf("billing", { tools: [toolOf("lookup", () => "paid")] });
    const prompt = turns(call("transfer_to_billing", {}), call("lookup"));
    const result = await sdk.record(() => runOf(agentOf("triage", { handoffs: [billing] }), prompt));
    expect(result.runs).toMatchObject([{ agent: "triage", ending: "normal", labels: [] }]);
    expect(outline(result).join()).toBe(
      "agent triage,model by triage,tool transfer_to_billing,agent billing,model by billing,tool lookup,model by billing",
    );
  });
});

describe("other uses", () => {
  beforeAll(() => agents.setTracingDisabled(false));

  test.concurrent("an approval inside an agent that is a tool pauses and resumes the whole run", async () => {
    const desk = agentOf("desk", { tools: [support().asTool({ toolName: "delegate", toolDescription: "" })] });
    const prompt = turns(call("delegate", { input: REFUND }));
    const result = await sdk.record(async () => (await pause(prompt, {}, desk))(true));
    expect(result.runs).toMatchObject([{ agent: "desk", ending: "normal", model_calls: 4, tool_calls: 2 }]);
    expect(result.ofKind("approval")).toMatchObject([{ name: "refund", outcome: "approved" }]);
  });

  test.concurrent("an exception that ends the run has its stack", async () => {
    const tools = [toolOf("lookup", () => null.field, { errorFunction: null })];
    const result = await sdk.record(() => runOf(agentOf("finder", { tools }), "lookup"));
    expect(result.runs).toMatchObject([{ ending: "error", labels: ["tool_error"], tool_calls: 1 }]);
    expect(result.tools).toMatchObject([{ error_type: "TypeError" }]);
    expect(result.wire).toContain("openai-agents.test.ts");
  });

  test.concurrent.each([
    ["inputGuardrails", 0],
    ["outputGuardrails", 1],
  ])("one of the %s fails the run", async (kind, calls) => {
    const guardrail = { name: "never", runInParallel: false, execute: async () => ({ tripwireTriggered: true }) };
    const { runs, steps } = await sdk.record(() => runOf(agentOf("guarded", { [kind]: [guardrail] }), "hello"));
    expect(runs).toMatchObject([{ agent: "guarded", ending: "error", model_calls: calls }]);
    expect(steps[0].error_type).toMatch(/GuardrailTripwireTriggered/);
  });

  test.concurrent("output that does not match its type fails the run", async () => {
    const agent = agentOf("typed", { outputType: z.object({ total: z.number() }) });
    const { steps } = await sdk.record(() => runOf(agent, say({ text: '{"total":"many"}' })));
    expect(steps[0]).toMatchObject({ run_ending: "error", error_type: "ModelBehaviorError" });
  });

  test.concurrent("a limit that an error handler answers still ends the run", async () => {
    const agent = agentOf("finder", { tools: [toolOf("lookup", () => "nothing")] });
    const errorHandlers = { maxTurns: () => ({ finalOutput: "Sorry." }) };
    const { runs } = await sdk.record(() => agents.run(agent, "loop", { maxTurns: 2, errorHandlers }));
    expect(runs).toMatchObject([{ ending: "limit" }]);
  });

  test.concurrent("a stream that the application leaves is cancelled", async () => {
    const { runs } = await sdk.record(async () => {
      const result = await agents.run(agentOf("talker"), "stall", { stream: true });
      for await (const _ of result) break;
      await result._getStreamLoopPromise();
    });
    expect(runs).toMatchObject([{ agent: "talker", ending: "cancelled" }]);
  });

  test.concurrent("the turns of a session are separate runs, and the agents of a workflow are one", async () => {
    const session = new agents.MemorySession();
    const agent = agentOf("chat", { tools: [toolOf("lookup", () => "nothing")] });
    const { runs } = await sdk.record(async () => {
      for (const prompt of ["lookup", "thanks"]) await agents.run(agent, prompt, { session });
      await agents.withTrace("review", async () => {
        for (const name of ["writer", "editor"]) await agents.run(agentOf(name), "hello");
      });
    });
    expect(runs).toMatchObject([
      { agent: "chat", model_calls: 1, tool_calls: 0 },
      { agent: "chat", model_calls: 2, tool_calls: 1 },
      { agent: "writer", model_calls: 2 },
    ]);
  });

  test.concurrent("a runner with tracingDisabled still has its agent's name and ending", async () => {
    const options = { name: "finder", tools: { lookup: () => "nothing" }, maxSteps: 2, tracingDisabled: true };
    const { runs } = await sdk.record(() => ask("loop", options));
    expect(runs).toMatchObject([{ agent: "finder", ending: "limit", model_calls: 2, tool_calls: 2 }]);
  });

  class Server {
    name = "shelf";
    listTools = async () => [{ name: "lookup", inputSchema: z.toJSONSchema(QUERY) }];
    async callTool() {
      return Object.assign([...MCP_FAILURE.content], { isError: true });
    }
  }

  test.concurrent("an MCP server's isError is a tool error, from its first call", async () => {
    const agent = agentOf("finder", { mcpServers: [new Server()] });
    const { tools } = await sdk.record(() => runOf(agent, turns(call("lookup"), call("lookup", { query: "b" }))));
    expect(tools).toMatchObject(Array(2).fill({ error_type: "tool_error", error_message: "The shelf is empty" }));
  });

  test("instrumentOpenAiAgents needs no global, counts nothing twice, and sees the first MCP error too", async () => {
    instrumentOpenAiAgents({ ...agents, MCPServerShelf: Server });
    const { runs } = await sdk.record(() => runOf(agentOf("finder", { mcpServers: [new Server()] }), "lookup"));
    expect(runs).toMatchObject([{ agent: "finder", model_calls: 2, tool_calls: 1, labels: ["tool_error"] }]);
    expect(() => instrumentOpenAiAgents(agents.Agent)).toThrow("needs the whole module");
  });
});
