/**
 * Traces version 6 of the AI SDK. Its telemetry integrations cannot wrap a step, hear of no error, and are not told
 * which call an event belongs to. But it reads an integration's listeners anew for each call, and it runs each call
 * and tool through OpenTelemetry's context manager, even with its telemetry off.
 */
import { activeSpan, positions, type SpanPosition, scopes } from "../context/scope.ts";
import { appContextManager } from "../otel/global-registry.ts";
import { guarded, safely } from "../warn.ts";
import {
  aiSdk,
  Generation,
  isAgent,
  repeatsTools,
  type StartEvent,
  type Step,
  type ToolCall,
} from "./ai-sdk-generation.ts";
import { currentFrame, frameCallsOf } from "./frames.ts";

type StopCondition = (loop: { steps: Step[] }) => unknown;
type Start = StartEvent & { callId?: string; stopWhen?: StopCondition | StopCondition[]; abortSignal?: AbortSignal };

/** The source of `stepCountIs`, also when minified. Such a function has no side effects, so it is safe to call again. */
const COUNTS_STEPS = /^\(\{steps(?::[\w$]+)?\}\)=>(?:\{return)?[\w$]+\.length(?:===|>=?)[\w$]+;?\}?$/;
/** The source of `hasToolCall`, which has none either. */
const FINDS_TOOL =
  /^\(\{steps(?::[\w$]+)?\}\)=>\{var[\w$,]+;return[^;]+\.toolCalls\)==null[^;]+\.toolName===[^;]+;?\}$/;

function metStepLimit({ stopWhen = [] }: Start, steps: Step[]): boolean {
  const conditions = [stopWhen].flat();
  const matching = (source: RegExp) => conditions.filter((each) => source.test(String(each).replace(/\s/g, "")));
  const [counters, finders] = [matching(COUNTS_STEPS), matching(FINDS_TOOL)];
  const isMet = (condition: StopCondition) => condition({ steps });
  if (!counters.some(isMet) || finders.some(isMet)) return false;
  return counters.length + finders.length === conditions.length || repeatsTools(steps);
}

/** With its telemetry on, the AI SDK has already opened a span for the call. That span moves below the agent's. */
function begin(start: Start): Generation {
  const outer = scopes.getStore();
  const active = activeSpan();
  const operation = active?.attributes?.["ai.operationId"];
  const position = active && operation ? positions.get(active) : undefined;
  const own = (operation === "ai.toolCall" ? position?.parent : position) as SpanPosition | undefined;
  if (!own || position?.scope !== outer) return new Generation(start, outer);
  const generation = new Generation(start, outer, { span: own.parent });
  own.parent = generation.agent.span;
  own.scope = generation.agent;
  return generation;
}

function listenersForCall() {
  let start: Start | undefined;
  let generation: Generation | undefined;
  let steps: Step[] | undefined;
  let isStepping = false;
  let hasReturned = false;

  /** `onStart` may come before the call's frame, so the agent begins with the first step or tool. */
  function open(): Generation | undefined {
    if (generation || !start) return generation;
    if (!currentFrame()) {
      aiSdk.warn("OpenTelemetry has no context manager that it uses");
      return undefined;
    }
    generation = begin(start);
    const { agent } = generation;
    const signal = start.abortSignal;
    const abort = guarded(() => agent.abort(signal?.reason));
    signal?.addEventListener("abort", abort);
    agent.onEnd = () => signal?.removeEventListener("abort", abort);
    return generation;
  }

  /** `streamText` returns before its last step, and `generateText` can still fail after it. */
  function endIfDone(): void {
    const [event, all] = [start, steps];
    if (event && all && hasReturned) generation?.end(all, () => metStepLimit(event, all));
  }

  return {
    onStart: guarded((event: Start) => {
      if (!event.callId && isAgent(event)) start = event;
    }),
    onStepStart: guarded(() => {
      const agent = open()?.agent;
      const frame = currentFrame();
      if (!agent || !frame || isStepping) return;
      isStepping = true;
      frame.scope = agent;
      frame.onSettled((outcome) => {
        hasReturned = true;
        if ("error" in outcome) agent.fail(outcome.error);
        else endIfDone();
      });
    }),
    onToolCallStart: guarded(({ toolCall }: { toolCall: ToolCall }) => {
      const tool = open()?.startTool(toolCall);
      const frame = currentFrame();
      if (tool && frame) frame.scope = tool;
    }),
    onToolCallFinish: guarded((event: { toolCall: ToolCall; success: boolean; output?: unknown }) =>
      generation?.endTool(event.toolCall, !event.success, event),
    ),
    onStepFinish: guarded((step: Step) => generation?.endStep(step)),
    onFinish: guarded((event: { steps: Step[] }) => {
      steps = event.steps;
      endIfDone();
    }),
  };
}

let listeners: ReturnType<typeof listenersForCall> | undefined;

/** For each call, the AI SDK reads these in order and with nothing in between. */
export const aiSdk6Integration = {
  get onStart() {
    listeners = listenersForCall();
    return listeners.onStart;
  },
  get onStepStart() {
    return listeners?.onStepStart;
  },
  // Version 7 does not read this one.
  get onToolCallStart() {
    const manager = appContextManager();
    if (manager) safely(() => frameCallsOf(manager, "with"));
    return listeners?.onToolCallStart;
  },
  get onToolCallFinish() {
    return listeners?.onToolCallFinish;
  },
  get onStepFinish() {
    return listeners?.onStepFinish;
  },
  get onFinish() {
    return listeners?.onFinish;
  },
};
