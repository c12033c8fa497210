import "../../../sdk/src/register.ts";
import { randomUUID } from "node:crypto";
import { ToolMessage } from "@langchain/core/messages";
import { tool } from "@langchain/core/tools";
import { Command, getConfig, interrupt, MemorySaver, MessagesAnnotation, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { ChatOpenAI } from "@langchain/openai";
import { trace } from "@opentelemetry/api";
import { createAgent, humanInTheLoopMiddleware, modelCallLimitMiddleware } from "langchain";
import { getCurrentRunTree } from "langsmith/traceable";
import { describe, expect, test } from "vitest";
import { langGraphHandler } from "../../../sdk/src/index.ts";
import { useSdk } from "../support/recording.ts";
import { call, turns } from "../support/script.ts";
import { outline, QUERY, REFUND, testCommonUses } from "./common.ts";

const sdk = useSdk();

const toolOf = (name, work) => tool(work, { name, description: name, schema: QUERY });
const inputOf = (content) => ({ messages: [{ role: "user", content }] });

function modelOf() {
  const { apiKey, baseURL } = sdk.options;
  const model = new ChatOpenAI({ model: "gpt-4o", apiKey, configuration: { baseURL } });
  // A streaming model would download a tokenizer to estimate its usage.
  for (const part of [model, model.completions]) part.getNumTokens = async () => 0;
  return model;
}

function graphOf(tools, options, toolOptions) {
  const think = async ({ messages }) => ({ messages: [await modelOf().invoke(messages, { tools })] });
  return new StateGraph(MessagesAnnotation)
    .addNode("think", think)
    .addNode("tools", new ToolNode(tools, toolOptions))
    .addEdge("__start__", "think")
    .addConditionalEdges("think", toolsCondition)
    .addEdge("tools", "think")
    .compile(options);
}

async function runOf(graph, input, { thread, stream, maxSteps, ...more } = {}) {
  const config = { ...more, ...(thread && { configurable: { thread_id: thread } }) };
  if (maxSteps) config.recursionLimit = maxSteps * 2;
  if (!stream) return (await graph.invoke(input, config)).messages.at(-1).text;
  let answer: unknown;
  for await (const [chunk] of await graph.stream(input, { ...config, streamMode: "messages" }))
    answer = chunk.type === "tool" ? "" : `${answer ?? ""}${chunk.text}`;
  return answer;
}

const toolsOf = (tools) => Object.entries(tools).map((entry) => toolOf(...entry));
const ask = (prompt, { name, tools, ...options }) => runOf(graphOf(toolsOf(tools), { name }), inputOf(prompt), options);

async function pause(prompt, options) {
  const agent = createAgent({
    name: "support",
    model: modelOf(),
    tools: [toolOf("refund", () => "done")],
    middleware: [humanInTheLoopMiddleware({ interruptOn: { refund: true } })],
    checkpointer: new MemorySaver(),
  });
  const config = { ...options, thread: randomUUID() };
  await runOf(agent, inputOf(prompt), config);
  return (isApproved) =>
    runOf(agent, new Command({ resume: { decisions: [{ type: isApproved ? "approve" : "reject" }] } }), config);
}

describe.concurrent("common uses", () => testCommonUses(sdk, { ask, pause }));

describe.concurrent("other uses", () => {
  const lookup = toolOf("lookup", () => "nothing");
  const asking = toolOf("refund", () => (interrupt("Refund?") ? "done" : "declined"));
  const saved = (tools, more) => graphOf(tools, { name: "support", checkpointer: new MemorySaver(), ...more });

  test("an exception that ends the run has its stack", async () => {
    const graph = graphOf([toolOf("lookup", () => null.field)], {}, { handleToolErrors: false });
    const result = await sdk.record(() => runOf(graph, inputOf("lookup")));
    expect(result.runs).toMatchObject([{ ending: "error", labels: ["tool_error"] }]);
    expect(result.ofKind("agent")).toMatchObject([{ error_type: "TypeError" }]);
    expect(result.wire).toContain("langgraph.test.ts");
  });

  test("a tool message with the status error is a tool error", async () => {
    const failing = (_, { toolCall }) =>
      new ToolMessage({ status: "error", content: "The shelf is empty", tool_call_id: toolCall.id });
    const { tools } = await sdk.record(() => ask("lookup", { tools: { lookup: failing } }));
    expect(tools).toMatchObject([{ error_type: "tool_error", error_message: "The shelf is empty" }]);
  });

  test.each([
    ["an interrupt in a tool", () => saved([asking]), new Command({ resume: true }), "approved"],
    ["a refused interrupt in a tool", () => saved([asking]), new Command({ resume: "no" }), "refused"],
    ["a breakpoint", () => saved([toolOf("refund", () => "done")], { interruptBefore: ["tools"] }), null, "approved"],
  ])("%s is resumed in the same run", async (thread, build, input, decision) => {
    const graph = build();
    const result = await sdk.record(async () => {
      for (const next of [inputOf(REFUND), input]) await runOf(graph, next, { thread });
    });
    expect(result.runs).toMatchObject([{ ending: "normal", labels: [], model_calls: 2, tool_calls: 1 }]);
    expect(result.ofKind("approval")).toMatchObject([{ outcome: decision }]);
  });

  test("a new message on a paused thread ends the wait, and is a run of its own", async () => {
    const graph = saved([asking]);
    const { runs } = await sdk.record(async () => {
      for (const prompt of [REFUND, "never mind"]) await runOf(graph, inputOf(prompt), { thread: "changed" });
    });
    expect(runs.map(({ ending }) => ending)).toEqual(["normal", "waiting"]);
  });

  test("a named subgraph is a sub-agent, and its command to the parent is no error", async () => {
    const transfer = toolOf("transfer_to_billing", () => new Command({ goto: "billing", graph: Command.PARENT }));
    const team = new StateGraph(MessagesAnnotation)
      .addNode("triage", graphOf([transfer], { name: "triage" }, { handleToolErrors: false }), { ends: ["billing"] })
      .addNode("billing", () => graphOf([lookup]).invoke(inputOf("hello")))
      .addEdge("__start__", "triage")
      .compile({ name: "team" });
    const result = await sdk.record(() => runOf(team, inputOf(turns(call("transfer_to_billing")))));
    expect(result.runs).toMatchObject([{ agent: "team", ending: "normal", labels: [] }]);
    expect(outline(result).join()).toBe(
      "agent team,agent triage,model by triage,tool transfer_to_billing,model by team",
    );
  });

  test.each(["end", "error"])("createAgent's limit on model calls ends the run, with exit %s", async (exitBehavior) => {
    const middleware = [modelCallLimitMiddleware({ runLimit: 2, exitBehavior })];
    const agent = createAgent({ name: "finder", model: modelOf(), tools: [lookup], middleware });
    const { runs } = await sdk.record(() => agent.invoke(inputOf("loop")));
    expect(runs).toMatchObject([{ agent: "finder", ending: "limit", model_calls: 2 }]);
  });

  test("createAgent's structured output through a tool is a normal ending", async () => {
    const responseFormat = (await import("langchain")).toolStrategy({ title: "Total", type: "object", properties: {} });
    const agent = createAgent({ name: "typed", model: modelOf(), tools: [], responseFormat });
    const { runs } = await sdk.record(() => agent.invoke(inputOf(turns(call("Total", {})))));
    expect(runs).toMatchObject([{ agent: "typed", ending: "normal", labels: [] }]);
  });

  test("streamEvents is traced like stream", async () => {
    const { runs } = await sdk.record(async () => {
      for await (const _ of graphOf([lookup], { name: "finder" }).streamEvents(inputOf("lookup"), { version: "v2" }));
    });
    expect(runs).toMatchObject([{ agent: "finder", ending: "normal", model_calls: 2, tool_calls: 1 }]);
  });

  test("a stream that the application leaves is cancelled", async () => {
    const { runs } = await sdk.record(async () => {
      const graph = graphOf([], { name: "talker" });
      let stream: AsyncIterable<unknown>;
      const ended = new Promise((resolve) => {
        const callbacks = [{ handleChainError: (_error, _id, parentId) => parentId || resolve() }];
        stream = graph.stream(inputOf("stall"), { streamMode: "messages", callbacks });
      });
      for await (const _ of await stream) break;
      await ended;
    });
    expect(runs).toMatchObject([{ agent: "talker", ending: "cancelled" }]);
  });

  test("a model outside a graph is traced as before, and LangSmith finds no run there", async () => {
    const { steps } = await sdk.record(() => modelOf().invoke("hello"));
    expect(steps).toMatchObject([{ kind: "model" }]);
    expect(getCurrentRunTree(true)).toBeUndefined();
  });

  test("the explicit handler beside the hook counts nothing twice", async () => {
    const callbacks = [langGraphHandler(getConfig)];
    const result = await sdk.record(() => ask("lookup", { name: "finder", tools: { lookup: () => "" }, callbacks }));
    expect(outline(result)).toEqual(["agent finder", "model by finder", "tool lookup", "model by finder"]);
  });

  test("the spans of another instrumentation of LangChain count nothing twice", async () => {
    const tracer = trace.getTracer("@arizeai/openinference-instrumentation-langchain");
    const attributes = { "openinference.span.kind": "LLM", "llm.token_count.prompt": 100 };
    const callbacks = [
      { name: "other", awaitHandlers: true, handleLLMEnd: () => tracer.startSpan("ChatOpenAI", { attributes }).end() },
    ];
    const { runs } = await sdk.record(() => ask("lookup", { name: "finder", tools: { lookup: () => "" }, callbacks }));
    expect(runs).toMatchObject([{ agent: "finder", model_calls: 2, input_tokens: 200 }]);
  });
});
