/** Traces LangGraph, and so LangChain's `createAgent`, with a callback handler. */
import type { AsyncLocalStorage } from "node:async_hooks";
import { MCP_TOOL_ERROR } from "../../../src/contract/attributes.ts";
import { addScopeFinder, innermost, type Scope, scopes } from "../context/scope.ts";
import { BoundedMultiMap } from "../loops/bounded-multimap.ts";
import { textOf } from "../privacy/values.ts";
import { guarded, safely } from "../warn.ts";
import { FrameworkAgent } from "./agent.ts";
import { Framework } from "./framework.ts";
import { whenAssigned } from "./globals.ts";
import { type Interrupt, Interrupts, resumeThread } from "./langgraph-interrupts.ts";
import { MAX_STEPS, type Outcome } from "./step.ts";
import { FrameworkTool } from "./tool.ts";

interface Config {
  callbacks?: { getParentRunId?(): string | undefined };
  configurable?: { __pregel_task_id?: string; __pregel_abort_signals?: { externalAbortSignal?: AbortSignal } };
}

type Store = { extra?: Record<symbol, Config | undefined> } & Record<symbol, Record<PropertyKey, unknown> | undefined>;
type Metadata = { thread_id?: unknown; versions?: Record<string, string> } | undefined;
type Thrown = (Error & { interrupts?: Interrupt[] }) | undefined;
type Message = { content?: unknown; status?: string; tool_call_id?: string } | undefined;

/** What a graph shares with all that runs inside it. */
interface Graph {
  agent: FrameworkAgent;
  /** These belong to the outermost graph. */
  interrupts: Interrupts;
  /** The caller's. LangGraph throws the same error whatever its reason was. */
  signal?: AbortSignal;
}

/** What LangChain calls a run: a graph, a node, a tool or any other runnable inside a graph. */
interface Runnable {
  graph: Graph;
  scope: Scope;
  end(outcome: Outcome): void;
}

const STORAGE_KEY = Symbol.for("ls:tracing_async_local_storage");
const VARIABLES_KEY = Symbol.for("lc:context_variables");
const CONFIG_KEY = Symbol.for("lc:child_config");
/** Middleware that is set to end the run at its limit adds this in place of an answer. */
const LIMIT_ANSWER = /^(?:(?:Model|Tool)|'[^']+' tool) call limits? (?:exceeded|reached)/;

const framework = new Framework({
  name: "LangGraph",
  newestMajor: 1,
  alternative: "pass langGraphHandler(getConfig) in the graph's callbacks",
  otherInstrumentations: /instrumentation-langchain$|^langsmith$/,
});

const runnables = new BoundedMultiMap<Runnable>(MAX_STEPS * 10);
const runnableOf = (runId: string | undefined): Runnable | undefined => runnables.get(runId ?? "")[0];
let hasSeenGraph = false;

function startChain(
  chain: { id?: string[] },
  input: unknown,
  runId: string,
  parentId?: string,
  _tags?: unknown,
  metadata?: Metadata,
  _type?: unknown,
  name?: string,
): void {
  const parent = runnableOf(parentId);
  if (chain?.id?.[0] !== "langgraph" || chain.id[1] !== "pregel") {
    if (parent) runnables.add(runId, nodeIn(parent));
    return;
  }
  hasSeenGraph = true;
  const thread = metadata?.thread_id === undefined ? undefined : String(metadata.thread_id);
  const options = { name: name === "LangGraph" ? undefined : name, conversationId: thread, canBeAbandoned: true };
  const agent = new FrameworkAgent(framework, options, innermost(scopes.getStore(), parent?.scope));
  const graph = { agent, interrupts: parent?.graph.interrupts ?? new Interrupts() };
  if (!parent && thread) resumeThread(agent, thread, input);
  const end = (outcome: Outcome) => {
    if (!parent && "value" in outcome) graph.interrupts.pause(agent, thread ?? runId);
    endGraph(graph, outcome);
  };
  runnables.add(runId, { graph, scope: agent, end });
  agent.onEnd = () => take(runId);
}

function nodeIn({ graph, scope }: Runnable): Runnable {
  const leave = graph.agent.enter();
  const end = (outcome: Outcome) => {
    if ("error" in outcome) graph.interrupts.add((outcome.error as Thrown)?.interrupts);
    leave();
  };
  return { graph, scope, end };
}

/** A pause, and a command to the parent graph such as a handoff, are thrown like errors. */
const isControlFlow = (error: Thrown) => /^(?:GraphInterrupt|NodeInterrupt|ParentCommand)$/.test(error?.name ?? "");

function endGraph({ agent, signal }: Graph, outcome: Outcome): void {
  if ("value" in outcome) {
    const { messages } = (outcome.value ?? {}) as { messages?: Message[] };
    const answer = Array.isArray(messages) && messages.at(-1)?.content;
    if (typeof answer === "string" && LIMIT_ANSWER.test(answer)) agent.markAtLimit();
    agent.end();
    return;
  }
  const error = outcome.error as Thrown;
  if (isControlFlow(error)) agent.end();
  else if (!error || error.name === "GraphDrained") agent.cancel();
  else if (/^Abort(?:ed)?$/.test(error.message) || (signal?.aborted && error === signal.reason))
    agent.abort(signal?.reason);
  else agent.fail(error);
}

function startTool(
  definition: { id?: string[] },
  input: string,
  runId: string,
  parentId?: string,
  _tags?: unknown,
  _metadata?: unknown,
  name?: string,
  callId?: string,
): void {
  const parent = runnableOf(parentId);
  if (!parent) return;
  const { graph } = parent;
  const outer = innermost(scopes.getStore(), parent.scope);
  const tool = new FrameworkTool(graph.agent, name ?? definition?.id?.at(-1) ?? "", callId, outer);
  tool.setArguments(input);
  const end = (outcome: Outcome) => {
    if ("value" in outcome) return endTool(tool, outcome.value as Message);
    const error = outcome.error as Thrown;
    if (!isControlFlow(error)) return tool.fail(error);
    if (!error?.interrupts) return tool.end(undefined);
    graph.interrupts.add(error.interrupts, tool);
    tool.endUnexecuted();
  };
  runnables.add(runId, { graph, scope: tool, end });
}

function endTool(tool: FrameworkTool, output: Message): void {
  if (!output?.tool_call_id) {
    tool.end(output);
    return;
  }
  // LangChain's MCP adapter reports `isError` in this way.
  if (output.status === "error")
    tool.failure = { type: MCP_TOOL_ERROR, message: textOf(output.content) ?? "", status: null };
  tool.end(output.content);
}

function take(runId: string): Runnable | undefined {
  const runnable = runnableOf(runId);
  if (runnable) runnables.remove(runId, runnable);
  return runnable;
}

const returned = guarded((value: unknown, runId: string) => take(runId)?.end({ value }));
const threw = guarded((error: unknown, runId: string) => take(runId)?.end({ error }));

const handler = {
  name: "runlight",
  // LangChain would otherwise call it from a background queue, after the step has begun.
  awaitHandlers: true,
  copy: (): object => handler,
  handleChainStart: guarded(startChain),
  handleChainEnd: returned,
  handleChainError: threw,
  handleToolStart: guarded(startTool),
  handleToolEnd: returned,
  handleToolError: threw,
  handleChatModelStart: (...args: unknown[]) =>
    framework.checkVersion((args[6] as Metadata)?.versions?.["@langchain/core"]),
  // Only this event tells of a breakpoint, such as `interruptBefore`.
  [Symbol.for("langgraph.graph_callback_handler")]: true,
  handleInterrupt: guarded(({ runId, interrupts }: { runId?: string; interrupts: Interrupt[] }) =>
    runnableOf(runId)?.graph.interrupts.add(interrupts.length > 0 ? interrupts : [{}]),
  ),
};

function scopeIn(config: Config | undefined): Scope | undefined {
  const runnable = runnableOf(config?.callbacks?.getParentRunId?.());
  if (runnable) runnable.graph.signal ??= config?.configurable?.__pregel_abort_signals?.externalAbortSignal;
  else if (!hasSeenGraph && config?.configurable?.__pregel_task_id) framework.warn("it did not call the SDK's handler");
  return runnable?.scope;
}

let getPublicConfig: (() => unknown) | undefined;
const scopeByPublicConfig = () => scopeIn(getPublicConfig?.() as Config | undefined);

/**
 * A callback handler that traces a graph, in place of the automatic hook.
 *
 *     import { getConfig } from "@langchain/langgraph";
 *     await graph.invoke(input, { callbacks: [langGraphHandler(getConfig)] });
 */
export function langGraphHandler(getConfig: () => unknown): object {
  if (typeof getConfig !== "function") {
    throw new TypeError('langGraphHandler needs the function getConfig of "@langchain/langgraph"');
  }
  getPublicConfig = getConfig;
  addScopeFinder(scopeByPublicConfig);
  framework.markLoaded();
  return handler;
}

/**
 * LangChain adds the handlers that `registerConfigureHook` has stored in its context variables. Each copy of LangChain
 * keeps them under a private symbol, so a proxy answers for any symbol with that description. The variables are added
 * only to contexts that LangChain opens, because LangSmith takes any context for a run.
 */
export function hookLangGraph(): void {
  const configureHook = { contextVar: "runlight_handler", inheritable: true };
  const proxies = new WeakSet<object>();
  const traps: ProxyHandler<Record<PropertyKey, unknown>> = {
    get(variables, key) {
      if (key === configureHook.contextVar) return handler;
      const isHooks = typeof key === "symbol" && key.description === "lc:configure_hooks";
      return isHooks ? [...new Set([...((variables[key] as object[]) ?? []), configureHook])] : variables[key];
    },
  };
  function withHandler(store: Store = {}): Store {
    const variables = store[VARIABLES_KEY];
    if (variables && proxies.has(variables)) return store;
    const proxy = new Proxy(variables ?? {}, traps);
    proxies.add(proxy);
    store[VARIABLES_KEY] = proxy;
    return store;
  }

  whenAssigned<AsyncLocalStorage<Store>>(STORAGE_KEY, (storage) => {
    const { run } = storage;
    storage.run = (store: Store, ...rest: unknown[]) =>
      Reflect.apply(run, storage, [safely(() => withHandler(store)) ?? store, ...rest]);
    addScopeFinder(() => scopeIn(storage.getStore()?.extra?.[CONFIG_KEY]));
    framework.markLoaded();
  });
}
