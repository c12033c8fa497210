/**
 * A thread is the model calls of one conversation. Each call's input repeats the history, so neighbouring calls can
 * correct each other's reports.
 */

import { groupBy } from "./group-by.ts";
import type { Message } from "./message.ts";
import { type ModelCall, moreCompleteReply } from "./model-call.ts";
import type { AssistantMessage } from "./observation.ts";
import { lastTurn } from "./turns.ts";

export function threadsOf(calls: ModelCall[]): ModelCall[][] {
  const chats = calls.filter((call) => !call.report.embeddings);
  return [...groupBy(chats, (call) => call.node.thread).values()];
}

/** Corrects the reports of one thread's calls in place. */
export function reconcileThread(thread: ModelCall[]): void {
  for (const [index, call] of thread.entries()) {
    const earlier = thread[index - 1];
    if (call.report.unordered) call.report = { ...call.report, input: inputInOrder(call, earlier) };
    if (!earlier || call.report.inferred) continue;
    if (isInterleaved(earlier, call)) call.report = { ...call.report, input: inputWithCallsGrouped(earlier, call) };
    recoverReply(earlier, call);
  }
}

function lastReply(input: Message[] = []): AssistantMessage | undefined {
  const { from, to } = lastTurn(input);
  if (to === 0) return undefined;
  const turn = input.slice(from, to).filter((message) => message.role === "assistant");
  const reply: AssistantMessage = { role: "assistant", text: "", toolCalls: [] };
  for (const { text, toolCalls } of turn) {
    if (text) reply.text += reply.text ? `\n${text}` : text;
    for (const toolCall of toolCalls) reply.toolCalls.push(toolCall);
  }
  return reply;
}

/** Some emitters report no reply, or not all of it. The next call's history then shows what it was. */
function recoverReply(earlier: ModelCall, call: ModelCall): void {
  const { output, error, stopped, input } = earlier.report;
  if (error || stopped || output?.toolCalls[0]?.id) return;
  const reply = lastReply(call.report.input);
  if (!reply || moreCompleteReply(output, reply) === output) return;
  const requested = output?.toolCalls[0]?.name;
  const isSame = requested
    ? reply.toolCalls.some(({ name }) => name === requested)
    : !output?.text || reply.text === output.text;
  // If two calls branch from the same history, the second does not show the reply of the first.
  if (!isSame || (!requested && JSON.stringify(reply) === JSON.stringify(lastReply(input)))) return;
  earlier.report = { ...earlier.report, output: { ...output, ...reply, text: output?.text || reply.text } };
}

/** A loop may write parallel tool calls into the history one by one, each followed by its result. */
export function isInterleaved(earlier: ModelCall, call: ModelCall): boolean {
  const requested = earlier.report.output?.toolCalls ?? [];
  if (requested.length < 2) return false;
  const shown = lastReply(call.report.input)?.toolCalls ?? [];
  return shown.length < requested.length && requested.some(({ id }) => id !== "" && id === shown[0]?.id);
}

/** Moves the assistant messages of interleaved tool calls in front of their results, so that they form one turn. */
function inputWithCallsGrouped(earlier: ModelCall, { report: { input = [] } }: ModelCall): Message[] {
  const firstId = earlier.report.output?.toolCalls[0]?.id;
  const from = input.findLastIndex((message) => message.role === "assistant" && message.toolCalls[0]?.id === firstId);
  if (from < 0) return input;
  const turn = input.slice(from).sort((a, b) => Number(b.role === "assistant") - Number(a.role === "assistant"));
  return input.slice(0, from).concat(turn);
}

const FIRST_CALL_RANKS = { system: 0, user: 1, assistant: 2, tool: 3 };
const LATER_CALL_RANKS = { system: 0, assistant: 1, tool: 2, user: 3 };

/**
 * Events within one millisecond lose their order. The messages that the previous call had come first, and the rest are
 * sorted by role.
 */
function inputInOrder({ report: { input = [] } }: ModelCall, earlier: ModelCall | undefined): Message[] {
  const seen = new Map(earlier?.report.input?.map((message, index) => [JSON.stringify(message), index]));
  const ranks = input.some(({ role }) => role === "assistant") && earlier ? LATER_CALL_RANKS : FIRST_CALL_RANKS;
  return input
    .map((message) => ({
      message,
      rank: seen.get(JSON.stringify(message)) ?? input.length + seen.size + ranks[message.role],
    }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ message }) => message);
}
