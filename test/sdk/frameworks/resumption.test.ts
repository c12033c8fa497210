/** A run pauses in one process, and another process resumes it from the state that was saved. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { installation, start } from "../support/app.ts";
import { useRig } from "../support/rig.ts";

const rig = useRig();
const folder = installation(["@opentelemetry", "@openai", "@langchain", "@ai-sdk", "ai", "langchain", "zod"]);

/** Each use takes the saved state, if there is one, and the decision. It gives the state to save. */
const APP = `
  require("@runlight/sdk/register");
  const fs = require("node:fs");
  const v8 = require("node:v8");
  const agents = require("@openai/agents");
  const { Command, interrupt, MemorySaver } = require("@langchain/langgraph");
  const { ChatOpenAI } = require("@langchain/openai");
  const { createAgent, humanInTheLoopMiddleware, tool } = require("langchain");
  const { createOpenAI } = require("@ai-sdk/openai");
  const ai = require("ai");
  const { z } = require("zod");

  const [execute, schema] = [() => "found", z.object({ query: z.string() })];
  const client = { apiKey: "none", baseURL: process.env.PROVIDER + "/v1" };
  const definition = { name: "lookup", description: "Finds things" };
  const question = { role: "user", content: "lookup" };
  agents.setTraceProcessors([]);

  async function runAgent(name, saved, isApproved) {
    const tools = [agents.tool({ ...definition, parameters: schema, execute, needsApproval: true })];
    const agent = new agents.Agent({ name, model: "gpt-4o", tools });
    const state = saved && (await agents.RunState.fromString(agent, saved));
    for (const item of state?.getInterruptions() ?? []) state[isApproved ? "approve" : "reject"](item);
    const runner = new agents.Runner({ modelProvider: new agents.OpenAIProvider(client) });
    return (await runner.run(agent, state ?? "lookup")).state.toString();
  }

  async function runGraph(name, saved, resume, work, middleware) {
    const checkpointer = Object.assign(new MemorySaver(), saved);
    const model = new ChatOpenAI({ model: "gpt-4o", apiKey: "none", configuration: client });
    const agent = createAgent({ name, model, tools: [tool(work, { ...definition, schema })], middleware, checkpointer });
    await agent.invoke(saved ? new Command({ resume }) : { messages: [question] }, { configurable: { thread_id: name } });
    return { storage: checkpointer.storage, writes: checkpointer.writes };
  }

  const uses = {
    agents: runAgent,
    untraced(...args) {
      agents.setTracingDisabled(true);
      return runAgent(...args);
    },
    interrupt: (name, saved, isApproved) =>
      runGraph(name, saved, isApproved ? "yes" : "no", () => (interrupt("Look?") === "yes" ? "found" : "left"), []),
    middleware(name, saved, isApproved) {
      const decisions = [isApproved ? { type: "approve" } : { type: "reject", message: "Not today" }];
      return runGraph(name, saved, { decisions }, execute, [humanInTheLoopMiddleware({ interruptOn: { lookup: true } })]);
    },
    async vercel(functionId, saved, approved) {
      const { approvalId } = saved?.at(-1).content.at(-1) ?? {};
      const answer = { role: "tool", content: [{ type: "tool-approval-response", approvalId, approved }] };
      const { response } = await ai.generateText({
        model: createOpenAI(client).chat("gpt-4o"),
        messages: saved ? [question, ...saved, answer] : [question],
        tools: { lookup: ai.tool({ inputSchema: schema, execute, needsApproval: true }) },
        experimental_telemetry: { functionId },
      });
      return response.messages;
    },
  };

  (async () => {
    const states = fs.existsSync("states") ? v8.deserialize(fs.readFileSync("states")) : {};
    for (const [use, work] of Object.entries(uses)) {
      for (const decision of ["approved", "refused"]) {
        const name = use + " " + decision;
        states[name] = await work(name, states[name], decision === "approved");
      }
    }
    fs.writeFileSync("states", v8.serialize(states));
  })();`;

let stored;

beforeAll(async () => {
  writeFileSync(join(folder, "app.cjs"), APP);
  const env = { PROVIDER: rig.provider.url, RUNLIGHT_URL: rig.collector.url, OTEL_SERVICE_NAME: "desk" };
  for (const _ of ["pause", "resume"]) {
    expect(await start(process.execPath, ["app.cjs"], { cwd: folder, env }).ended).toMatchObject({ stderr: "" });
  }
  stored = await rig.stored("1");
});

const USES = ["agents", "untraced", "interrupt", "middleware", "vercel"];

test.each(USES.flatMap((use) => ["approved", "refused"].map((decision) => [use, decision])))(
  "%s: a call that was %s in another process continues the same run",
  (use, outcome) => {
    const runs = stored.runs.filter(({ agent }) => agent === `${use} ${outcome}`);
    expect(runs).toMatchObject([{ ending: "normal", labels: [], model_calls: 2, tool_calls: 1 }]);
    expect(stored.ofKind("approval").filter(({ run_id }) => run_id === runs[0].run_id)).toMatchObject([{ outcome }]);
  },
);
