/** Writes a run as one conversation in OpenAI's chat format, which is what a transcript holds. */
import { isFromAgent } from "../runs/agent-chat.ts";
import type { Message, ToolCall } from "../runs/message.ts";
import type { Run } from "../runs/run.ts";
import type { ModelStep, ToolStep } from "../runs/step.ts";
import { sinceLastTurn } from "../runs/turns.ts";

export interface ChatMessage {
  role: Message["role"];
  content: string;
  name?: string;
  tool_calls?: { id: string; type: "function"; function: { name: string; arguments: string } }[];
  tool_call_id?: string;
  refusal?: string;
  /** The tool call failed. */
  error?: true;
}

/** A sub-agent's messages come in the order of their time, under its name. A model call that gave no reply is left out. */
export function chatMessagesOf(run: Run): ChatMessage[] {
  const calls = run.steps.filter((step): step is ModelStep => step.kind === "model" && step.operation === "chat");
  const messages = run.dialects.includes("transcript") ? transcriptMessages(run, calls) : tracedMessages(run, calls);
  return messages.map(chatMessage);
}

/** Each message of a transcript is the input or the output of exactly one call, or comes after the last. */
const transcriptMessages = ({ closingMessages = [] }: Run, calls: ModelStep[]): Message[] => [
  ...calls.flatMap(({ input, output }) => [...(input ?? []), ...(output ? [output] : [])]),
  ...closingMessages,
];

function tracedMessages({ steps, answer }: Run, calls: ModelStep[]): Message[] {
  const hasSpeakers = new Set(calls.map(({ agent }) => agent)).size > 1;
  const replied = new Set(calls.flatMap(({ id, output }) => (output ? id : [])));
  const messages: Message[] = [];
  const withResults = new Set<string>();
  /** By agent, the messages that have had no reply yet. A retry sends them again. */
  const unanswered = new Map<string, Set<string>>();

  for (const step of steps) {
    if (step.kind === "tool") {
      const call = { id: step.callId || step.id, name: step.name, arguments: step.arguments };
      if (!replied.has(step.requestedBy)) messages.push({ role: "assistant", text: "", toolCalls: [call] });
      if (!step.answered) continue;
      messages.push(resultOf(step, replied.has(step.requestedBy) ? step.callId : call.id));
      withResults.add(step.callId);
    } else if (step.kind === "model" && step.operation === "chat") {
      const { agent, input, output } = step;
      const latest = new Set(sinceLastTurn(input ?? []));
      // Some senders leave the call's id out of a result that they repeat.
      const isWritten = (one: Message) =>
        one.role === "tool" && latest.has(one) && (one.callId ? withResults.has(one.callId) : withResults.size > 0);
      const sentBefore = unanswered.get(agent) ?? new Set();
      const added = (input ?? []).filter((one) => !isWritten(one) && !sentBefore.has(JSON.stringify(one)));
      for (const one of added) messages.push(one);
      unanswered.set(agent, new Set(output ? [] : [...sentBefore, ...added.map((one) => JSON.stringify(one))]));
      if (output) messages.push(hasSpeakers ? { ...output, name: agent } : output);
    }
  }

  // Some senders record the task and the answer only on the agent's own span.
  const task = steps.find((step) => step.kind === "agent")?.input;
  if (task && !messages.some(({ role }) => role === "user")) messages.unshift({ role: "user", text: task });
  if (answer && messages.findLast(({ role }) => role === "assistant")?.text !== answer)
    messages.push({ role: "assistant", text: answer, toolCalls: [] });
  // Beside named assistants, a user with a name would be read as another agent.
  return messages.map((one) => (isFromAgent(one, hasSpeakers) ? { ...one, name: undefined } : one));
}

const resultOf = ({ name, result, error }: ToolStep, callId: string): Message => ({
  role: "tool",
  name,
  callId,
  text: result ?? error?.message ?? "",
  failed: error !== null,
});

const chatCall = ({ id, name, arguments: given }: ToolCall) => ({
  id,
  type: "function" as const,
  function: { name, arguments: given ?? "{}" },
});

function chatMessage(message: Message): ChatMessage {
  const chat: ChatMessage = { role: message.role, content: message.text };
  if (message.name) chat.name = message.name;
  if (message.role === "tool") {
    chat.tool_call_id = message.callId;
    if (message.failed) chat.error = true;
  } else if (message.role === "assistant") {
    if (message.toolCalls.length > 0) chat.tool_calls = message.toolCalls.map(chatCall);
    if (message.refusal) chat.refusal = message.refusal;
  }
  return chat;
}
