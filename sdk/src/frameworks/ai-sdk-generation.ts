/** One call of the AI SDK's `generateText` or `streamText`, in the terms that versions 6 and 7 share. */
import type { Scope } from "../context/scope.ts";
import { type AgentOptions, FrameworkAgent } from "./agent.ts";
import { Framework } from "./framework.ts";
import { FrameworkTool } from "./tool.ts";

export interface ToolCall {
  toolCallId: string;
  toolName: string;
  input?: unknown;
}

interface Part extends Partial<ToolCall> {
  type: string;
  approvalId?: string;
  approved?: boolean;
  isAutomatic?: boolean;
  toolCall?: ToolCall;
  invalid?: boolean;
  providerExecuted?: boolean;
  error?: unknown;
}

interface Message {
  role: string;
  content: string | Part[];
}

export interface Step {
  content: Part[];
}

export interface StartEvent {
  functionId?: string;
  prompt?: string | Message[];
  messages?: Message[];
  tools?: Record<string, { execute?: unknown } | undefined>;
  output?: unknown;
  recordInputs?: boolean;
  metadata?: Record<string, unknown>;
  runtimeContext?: Record<string, unknown>;
}

export const aiSdk = new Framework({
  name: "AI SDK",
  newestMajor: 7,
  alternative: "switch on the AI SDK's own telemetry",
});

const partsOf = (message: Message | Step | undefined, type: string): Part[] =>
  Array.isArray(message?.content) ? message.content.filter((part) => part.type === type) : [];
const toolCallsOf = (step: Step | undefined) => partsOf(step, "tool-call").filter((call) => !call.providerExecuted);

function identityOf({ functionId, metadata, runtimeContext }: StartEvent): AgentOptions {
  const values = { ...runtimeContext, ...metadata };
  const first = (...keys: string[]) => keys.map((key) => values[key]).find((value) => typeof value === "string");
  return {
    name: functionId,
    conversationId: first("sessionId", "conversationId", "threadId"),
    userId: first("userId"),
  };
}

/** If the call has no name, runs no tool and parses no output, the span of its model call says all that there is. */
export const isAgent = (start: StartEvent): boolean =>
  Object.values(identityOf(start)).some(Boolean) ||
  Boolean(start.output) ||
  start.recordInputs === false ||
  Object.values(start.tools ?? {}).some((tool) => tool?.execute);

/** Whether the last step called only tools that earlier steps had called. `hasToolCall` cannot have stopped it then. */
export function repeatsTools(steps: Step[]): boolean {
  const earlier = new Set(steps.slice(0, -1).flatMap((step) => toolCallsOf(step).map((call) => call.toolName)));
  return toolCallsOf(steps.at(-1)).every((call) => earlier.has(call.toolName));
}

export class Generation {
  readonly agent: FrameworkAgent;
  /** The tools that are running, by call id. */
  readonly tools = new Map<string, FrameworkTool>();

  constructor(start: StartEvent, outer: Scope | undefined, parent?: AgentOptions["parent"]) {
    this.agent = new FrameworkAgent(aiSdk, { ...identityOf(start), parent, canBeAbandoned: true }, outer);
    this.#resume(start.messages ?? (Array.isArray(start.prompt) ? start.prompt : []));
  }

  startTool({ toolCallId, toolName, input }: ToolCall): FrameworkTool {
    const tool = new FrameworkTool(this.agent, toolName, toolCallId);
    tool.setArguments(input);
    this.tools.set(toolCallId, tool);
    return tool;
  }

  endTool({ toolCallId }: ToolCall, failed: boolean, outcome: { output?: unknown; error?: unknown }): void {
    const tool = this.tools.get(toolCallId);
    this.tools.delete(toolCallId);
    if (failed) tool?.fail(outcome.error);
    else tool?.end(outcome.output);
  }

  /** No callback reports the call of an unknown tool, or one with invalid arguments. */
  endStep(step: Step): void {
    for (const call of toolCallsOf(step) as (Part & ToolCall)[]) {
      if (!call.invalid) continue;
      this.startTool(call);
      this.endTool(call, true, call);
    }
  }

  /** `metStepLimit` is asked only if a stop condition ended the loop after its first step, which is the default. */
  end(steps: Step[], metStepLimit: () => boolean): void {
    const { agent } = this;
    const last = steps.at(-1);
    const calls = toolCallsOf(last);
    for (const { approvalId = "", toolCall, isAutomatic } of partsOf(last, "tool-approval-request")) {
      const approval = { id: approvalId, tool: toolCall?.toolName, callId: toolCall?.toolCallId };
      if (!isAutomatic) agent.pause(approvalId, [approval]);
    }
    // The application may run the loop itself, or have its client run a tool.
    for (const { toolCallId = "" } of calls) agent.pause(toolCallId);
    const results = [...partsOf(last, "tool-result"), ...partsOf(last, "tool-error")];
    const isAnswered = (call: Part) => results.some(({ toolCallId }) => toolCallId === call.toolCallId);
    if (steps.length > 1 && calls.length > 0 && calls.every(isAnswered) && metStepLimit()) agent.markAtLimit();
    agent.end();
  }

  #resume(messages: Message[]): void {
    const answers = messages.slice(messages.findLastIndex(({ role }) => role !== "tool") + 1);
    const find = (among: Message[], type: string) => among.flatMap((message) => partsOf(message, type));
    const results = find(answers, "tool-result").map(({ toolCallId = "" }) => toolCallId);
    for (const callId of results) this.agent.resume(callId);
    for (const { approvalId: id = "", approved } of find(answers, "tool-approval-response")) {
      const request = find(messages, "tool-approval-request").find(({ approvalId }) => approvalId === id);
      const callId = request?.toolCallId;
      const tool = find(messages, "tool-call").find(({ toolCallId }) => toolCallId === callId)?.toolName;
      const pause = this.agent.resume(id);
      // An answer stays in the messages after the call that acted on it.
      if (pause || !(request?.isAutomatic || results.includes(callId ?? "")))
        this.agent.decide({ id, tool, callId, isApproved: approved === true });
    }
  }
}
