/**
 * Traces `@openai/agents`. A trace processor would hear nothing while the framework's tracing is off, and would get
 * neither exceptions nor pauses. This hook watches the provider create spans instead, and takes the outcome of each
 * runner and tool from the frame in which its span was created.
 */
import { AsyncLocalStorage } from "node:async_hooks";
import { GEN_AI, RUNLIGHT } from "../../../src/contract/attributes.ts";
import type { ErrorReport } from "../../../src/contract/error-classes.ts";
import { scopes } from "../context/scope.ts";
import { mcpErrorIn } from "../steps/mcp-error.ts";
import { safely } from "../warn.ts";
import { FrameworkAgent } from "./agent.ts";
import { currentFrame, type Frame, frameCallsOf } from "./frames.ts";
import { Framework } from "./framework.ts";
import { whenAssigned } from "./globals.ts";
import { findMcpServers, watchMcpServer } from "./openai-agents-mcp.ts";
import type { Outcome } from "./step.ts";
import { FrameworkTool } from "./tool.ts";

interface Trace {
  traceId?: string;
  groupId?: string | null;
}

interface SpanError {
  message?: string;
  data?: { error?: string };
}

interface AgentsSpan {
  spanData: { type: string; name: string; tools?: string[]; input?: string; output?: string };
  start(): void;
  setError(error: SpanError): void;
}

interface Provider {
  createTrace(options: Trace): Trace;
  createSpan(...args: unknown[]): AgentsSpan;
  getCurrentTrace(): Trace | null;
}

interface RunItem {
  rawItem?: { type?: string; name?: string; callId?: string; status?: string };
  agent?: { mcpServers?: object[] };
}

interface RunResult {
  interruptions?: RunItem[];
  state?: { _conversationId?: string };
  error?: unknown;
  cancelled?: boolean;
  _getStreamLoopPromise?(): Promise<void> | undefined;
}

/** The exports of `@openai/agents` that the SDK uses. */
export interface OpenAiAgents {
  getGlobalTraceProvider(): object;
  setTracingContextStorage(storage: never): void;
}

/** One call of `Runner.run`. `current` is the agent that has the task now. */
interface Runner {
  first: FrameworkAgent;
  current: FrameworkAgent;
  isResuming: boolean;
}

const PROVIDER_KEY = Symbol.for("openai.agents.core.traceProvider");
const STORAGE_KEY = Symbol.for("openai.agents.core.asyncLocalStorage");

const framework = new Framework({
  name: "OpenAI Agents",
  newestMajor: 0,
  alternative: "call instrumentOpenAiAgents()",
  userAgent: /Agents\/JavaScript ([\d.]+)/,
  otherInstrumentations: /instrumentation-openai-agents$/,
});

const runners = new WeakMap<Frame, Runner>();
const runnerOf = new WeakMap<FrameworkAgent, Runner>();
const hooked = new WeakSet<Provider>();

export function hookOpenAiAgents(): void {
  whenAssigned<Provider>(PROVIDER_KEY, (provider) => {
    if (!Reflect.get(globalThis, STORAGE_KEY)) Reflect.set(globalThis, STORAGE_KEY, new AsyncLocalStorage());
    hook(provider, Reflect.get(globalThis, STORAGE_KEY));
  });
}

/**
 * Traces OpenAI Agents through its exports, in place of its global variables. Call it before the first run.
 *
 *     import * as agents from "@openai/agents";
 *     instrumentOpenAiAgents(agents);
 */
export function instrumentOpenAiAgents(agents: OpenAiAgents): void {
  if (typeof agents?.getGlobalTraceProvider !== "function" || typeof agents.setTracingContextStorage !== "function") {
    throw new TypeError('instrumentOpenAiAgents needs the whole module: import * as agents from "@openai/agents"');
  }
  const storage = new AsyncLocalStorage();
  agents.setTracingContextStorage(storage as never);
  hook(agents.getGlobalTraceProvider() as Provider, storage);
  for (const [name, value] of Object.entries(agents)) if (name.startsWith("MCPServer")) watchMcpServer(value.prototype);
}

function hook(provider: Provider, storage: AsyncLocalStorage<unknown>): void {
  const { createTrace, createSpan, getCurrentTrace } = provider;
  if ([createTrace, createSpan, getCurrentTrace].some((method) => typeof method !== "function")) {
    framework.warn("its trace provider has changed");
    return;
  }
  frameCallsOf(storage, "run");
  if (hooked.has(provider)) return;
  hooked.add(provider);
  framework.markLoaded();
  provider.createTrace = (options) => {
    const trace = createTrace.call(provider, options);
    // While tracing is off, a trace drops its group id.
    if (options?.groupId) trace.groupId ??= options.groupId;
    return trace;
  };
  provider.createSpan = (...args) => {
    const span = createSpan.apply(provider, args);
    safely(() => watchSpan(span, provider));
    return span;
  };
}

/** A `RunState` that is loaded creates spans too, but does not start them. */
function watchSpan(span: AgentsSpan, provider: Provider): void {
  const { start, spanData } = span;
  if (spanData.type === "mcp_tools") findMcpServers();
  if (spanData.type !== "agent" && spanData.type !== "function") return;
  span.start = () => {
    safely(() => {
      const frame = currentFrame();
      if (!frame) framework.warn("it keeps its context where the SDK cannot see it");
      else if (spanData.type === "agent") startAgent(frame, span, provider.getCurrentTrace());
      else startTool(frame, span);
    });
    start.call(span);
  };
}

/** While tracing is off, a span does not keep its error. */
function onError(span: AgentsSpan, listener: (error: SpanError | undefined) => void): void {
  const { setError } = span;
  span.setError = (error) => {
    safely(() => listener(error));
    setError.call(span, error);
  };
}

function startAgent(frame: Frame, span: AgentsSpan, trace: Trace | null): void {
  const { name, tools } = span.spanData;
  // With an error handler, a run that reaches the limit throws nothing.
  onError(span, (error) => {
    if (error?.message === "Max turns exceeded") runners.get(frame)?.first.markAtLimit();
  });
  const known = runners.get(frame);
  if (known) {
    handOff(known, name);
    frame.scope = known.current;
    return;
  }
  // A saved `RunState` keeps the trace's id, so a run that is resumed in another process continues the same trace.
  const traceId = /^trace_([0-9a-f]{32})$/.exec(trace?.traceId ?? "")?.[1];
  const options = { name, traceId, conversationId: trace?.groupId ?? undefined };
  const first = new FrameworkAgent(framework, options, scopes.getStore());
  // Only the span of a resumed agent lists its tools from the start.
  const runner = { first, current: first, isResuming: Boolean(tools?.length) };
  runners.set(frame, runner);
  runnerOf.set(first, runner);
  frame.scope = first;
  frame.onSettled((outcome) => {
    const streaming = "value" in outcome && (outcome.value as RunResult | undefined)?._getStreamLoopPromise?.();
    const end = () => safely(() => endRunner(runner, outcome));
    if (streaming) streaming.then(end, end);
    else end();
  });
}

/** The first agent's span lasts for the whole run. Each agent that is handed the task is a sub-agent of it. */
function handOff(runner: Runner, name: string): void {
  const { first, current } = runner;
  if (current !== first) current.end();
  const isBack = name === first.run.stepAttributes[GEN_AI.agentName];
  runner.current = isBack ? first : new FrameworkAgent(framework, { name }, first);
  runner.isResuming = false;
  runnerOf.set(runner.current, runner);
}

function endRunner({ first, current }: Runner, outcome: Outcome): void {
  if (current !== first) current.end();
  const result = (("value" in outcome ? outcome.value : outcome.error) ?? {}) as RunResult;
  first.run.stepAttributes[GEN_AI.conversationId] ??= result.state?._conversationId;
  // The runner wraps what a tool throws, so anything but an error is the reason of the caller's signal.
  if ("error" in outcome && typeof outcome.error !== "object") first.cancel();
  else if ("error" in outcome) first.fail(outcome.error);
  else if (result.error) first.fail(result.error);
  else if (result.cancelled) first.cancel();
  else endWithResult(first, result);
}

function endWithResult(agent: FrameworkAgent, result: RunResult): void {
  for (const { rawItem: { type, name, callId } = {} } of result.interruptions ?? []) {
    if (type === "function_call" && callId) agent.pause(callId, [{ id: callId, tool: name, callId }]);
    // The decision on a shell command or a hosted tool cannot be seen, so it gets no approval step.
    else if (!agent.outer) agent.span.set(RUNLIGHT.ending, "waiting");
  }
  agent.end();
}

function startTool(frame: Frame, span: AgentsSpan): void {
  const agent = frame.scope;
  const runner = agent instanceof FrameworkAgent && runnerOf.get(agent);
  // The application can create such a span by itself, in any frame.
  if (!runner || runners.has(frame)) return;
  const tool = new FrameworkTool(agent, span.spanData.name);
  const isResumed = runner.isResuming && !agent.hasCalledModel;
  frame.scope = tool;

  // An exception that the framework hands to the model reaches the span only as text.
  let errorText: string | undefined;
  onError(span, (error) => {
    errorText = error?.data?.error;
  });

  frame.onSettled((outcome) => {
    tool.setArguments(span.spanData.input || undefined);
    if ("error" in outcome) return tool.fail(outcome.error);
    const value = (outcome.value ?? {}) as RunItem & {
      runItem?: RunItem;
      output?: unknown;
      agentRunResult?: RunResult;
    };
    const { rawItem, agent: owner } = value.runItem ?? value;
    for (const server of owner?.mcpServers ?? []) watchMcpServer(server);
    const callId = rawItem?.callId;
    if (!callId) return tool.endUnexecuted();
    tool.callId = callId;

    const isRefused = errorText?.endsWith("was manually rejected by user.") === true;
    const pause = agent.hasCalledModel ? undefined : agent.resume(callId);
    // An agent that is used as a tool runs again when one of its own tools is approved.
    if (pause || (isResumed && value.runItem && !value.agentRunResult))
      agent.decide({ id: callId, tool: tool.name, callId, isApproved: !isRefused });
    if (isRefused || value.agentRunResult?.interruptions?.length) return tool.endUnexecuted();
    if (rawItem.status === "incomplete" && value.output === "aborted") return tool.cancel();
    tool.failure ??= errorText === undefined ? mcpErrorIn(value.output) : errorReportIn(errorText);
    tool.end(span.spanData.output || undefined);
  });
}

function errorReportIn(text: string): ErrorReport {
  const [, type = "", message = text] = /^(\w*(?:Error|Exception)): (.*)$/s.exec(text) ?? [];
  return { type, message, status: null };
}
