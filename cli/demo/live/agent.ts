/** An ordinary agent loop that uses the SDK. A script decides what its model and its tools return. */
import { setTimeout as sleep } from "node:timers/promises";
import { feedback, route, run, tool, verify } from "../../../sdk/src/index.ts";
import { errorMessage } from "../../../src/input/errors.ts";
import type { Random } from "../random.ts";
import { type Agent, asText, definitionsOf, type Script, type ToolUse } from "../script.ts";
import { tenantAttributes, tenantOf } from "../tenants.ts";
import type { ChatMessage } from "./provider.ts";

export interface AgentContext {
  providerUrl: string;
  /** The scripts of the runs in progress, by run id. The mock provider answers from them. */
  scripts: Map<string, Script>;
  random: Random;
}

export function runScript(script: Script, context: AgentContext): Promise<void> {
  const { agent, userId } = script;
  const limits = { steps: agent.maxTurns };
  const tenant = tenantOf(script);
  const attributes = { ...tenantAttributes(tenant), "cloud.region": tenant?.region };
  return run(
    { agent: agent.name, release: agent.release, attributes, userId, limits, enforce: true },
    async ({ id }) => {
      context.scripts.set(id, script);
      try {
        await agentLoop(script, id, context);
        for (const { name, outcome, constraint } of script.checks ?? []) verify(name, outcome, { constraint });
      } finally {
        context.scripts.delete(id);
        if (script.feedback) feedback(id, script.feedback);
      }
    },
  );
}

async function agentLoop({ agent, request, turns }: Script, runId: string, context: AgentContext): Promise<void> {
  const tools = definitionsOf(agent).map((definition) => ({ type: "function", function: definition }));
  const messages: ChatMessage[] = [
    { role: "system", content: agent.prompt },
    { role: "user", content: request },
  ];
  const callModel = async (model: string): Promise<ChatMessage> => {
    const body = JSON.stringify({ model, messages, tools, user: runId });
    const headers = { "content-type": "application/json" };
    const response = await fetch(context.providerUrl, { method: "POST", headers, body });
    const { choices } = (await response.json()) as { choices: [{ message: ChatMessage }] };
    return choices[0].message;
  };

  for (const turn of turns) {
    const reply = await (agent.models.length > 1 ? route(agent.models, callModel) : callModel(agent.models[0] ?? ""));
    messages.push(reply);
    for (const [index, { id, function: called }] of (reply.tool_calls ?? []).entries()) {
      const work = toolFor(agent, turn.calls[index] as ToolUse, context.random);
      const content = await work(JSON.parse(called.arguments)).then(asText, (error) => `Error: ${errorMessage(error)}`);
      messages.push({ role: "tool", tool_call_id: id, content });
    }
  }
}

function toolFor(agent: Agent, use: ToolUse, random: Random): (args: unknown) => Promise<unknown> {
  const { effect, medianMs = 0 } = agent.tools[use.name] ?? {};
  const approve = async () => {
    await sleep(random.logNormal(20_000));
    return { approved: use.approval !== "refused", decider: `supervisor-${random.integer(1, 3)}` };
  };
  return tool(use.name, { effect, approve: use.approval && approve }, async (_args: unknown) => {
    await sleep(use.ms ?? random.logNormal(medianMs));
    // With the demo's own stack, this error and the simulated ones of the past day would be different problems.
    const { type: name = "Error", stack } = use.exception ?? {};
    if (use.error) throw Object.assign(new Error(use.error), { name, stack });
    return use.result;
  });
}
