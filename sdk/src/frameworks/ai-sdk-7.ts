/** Traces version 7 of the AI SDK with a telemetry integration, which is a public interface. */
import { subscribe } from "node:diagnostics_channel";
import { announceAgent, scopes } from "../context/scope.ts";
import { BoundedMultiMap } from "../loops/bounded-multimap.ts";
import { guarded } from "../warn.ts";
import {
  aiSdk,
  Generation,
  isAgent,
  repeatsTools,
  type StartEvent,
  type Step,
  type ToolCall,
} from "./ai-sdk-generation.ts";
import { MAX_STEPS } from "./step.ts";

type Event<Fields = object> = { callId?: string } & Fields;
type Execution = Event<{ toolCallId?: string; execute(): unknown }>;

interface Call {
  generation: Generation;
  /** `generateText` parses its output after `onEnd`, and can still fail then. */
  parsesOutput: boolean;
  end?: () => void;
}

/** Where a `ToolLoopAgent` stops by default. */
const DEFAULT_STEP_LIMIT = 20;

const calls = new BoundedMultiMap<Call>(MAX_STEPS);
const callOf = ({ callId = "" }: Event): Call | undefined => calls.get(callId)[0];
const generationOf = (event: Event): Generation | undefined => callOf(event)?.generation;

const integration = {
  onStart: guarded((event: Event<StartEvent & { operationId?: string; aiVersion?: string }>) => {
    const { callId, operationId } = event;
    aiSdk.checkVersion(event.aiVersion);
    if (!callId || !/^ai\.(?:generate|stream)Text$/.test(operationId ?? "") || !isAgent(event)) return;
    const generation = new Generation(event, scopes.getStore());
    const call = { generation, parsesOutput: operationId === "ai.generateText" && Boolean(event.output) };
    calls.add(callId, call);
    generation.agent.onEnd = () => calls.remove(callId, call);
    announceAgent(generation.agent);
  }),

  executeLanguageModelCall(event: Execution) {
    const agent = generationOf(event)?.agent;
    return agent ? scopes.run(agent, event.execute) : event.execute();
  },

  onToolExecutionStart: guarded((event: Event<{ toolCall: ToolCall }>) =>
    generationOf(event)?.startTool(event.toolCall),
  ),

  executeTool(event: Execution) {
    const tool = generationOf(event)?.tools.get(event.toolCallId ?? "");
    return tool ? scopes.run(tool, event.execute) : event.execute();
  },

  onToolExecutionEnd: guarded((event: Event<{ toolCall: ToolCall; toolOutput: { type: string; output?: unknown } }>) =>
    generationOf(event)?.endTool(event.toolCall, event.toolOutput.type === "tool-error", event.toolOutput),
  ),

  onStepEnd: guarded((event: Event<Step>) => generationOf(event)?.endStep(event)),

  onEnd: guarded((event: Event<{ steps: Step[] }>) => {
    const call = callOf(event);
    if (!call) return;
    // The events do not say which stop condition was met.
    const { steps } = event;
    call.end = () => call.generation.end(steps, () => steps.length === DEFAULT_STEP_LIMIT || repeatsTools(steps));
    if (!call.parsesOutput) call.end();
  }),

  onAbort: guarded((event: Event<{ reason?: unknown }>) => generationOf(event)?.agent.abort(event.reason)),

  onError: guarded((event: Event<{ error?: unknown }>) => {
    const agent = generationOf(event)?.agent;
    // `generateText` throws the reason of the caller's signal, which is often a text.
    if (typeof event.error === "string") agent?.cancel();
    else agent?.fail(event.error);
  }),
};

/** The AI SDK publishes this when a function has returned. */
const onReturn = guarded((message: unknown) => {
  const { type, event } = message as { type: string; event: Event };
  if (type === "generateText") callOf(event)?.end?.();
});

let isSubscribed = false;

/**
 * The SDK's telemetry integration for version 7 of the AI SDK. A call that lists its own integrations needs it.
 *
 *     generateText({ model, prompt, telemetry: { integrations: [yours, aiSdkTelemetry()] } });
 */
export function aiSdkTelemetry(): object {
  if (!isSubscribed) subscribe("tracing:ai:telemetry:asyncEnd", onReturn);
  isSubscribed = true;
  return integration;
}
