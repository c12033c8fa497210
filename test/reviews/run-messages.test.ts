import { expect, it } from "vitest";
import { chatMessagesOf } from "../../src/reviews/run-messages.ts";
import { recordsOfTranscript, transcriptSchema } from "../../src/transcripts/transcript.ts";
import { recordings, runOf, runsOf, stepsOf } from "../support/runs.ts";
import {
  assistant,
  chat,
  failedChat,
  root,
  system,
  tool,
  toolCalls,
  toolResult,
  user,
} from "../support/trace-builder.ts";

const imported = (messages) => runOf(recordsOfTranscript(transcriptSchema.parse({ id: "a", messages }), Date.now()));
const called = (id, name, given) => ({ id, type: "function", function: { name, arguments: given } });

it("gives back the messages of a transcript", () => {
  const messages = [
    { role: "system", content: "Be brief." },
    { role: "user", content: "Where is T-1?" },
    { role: "assistant", content: "", tool_calls: [called("c1", "track", '{"id":"T-1"}')] },
    { role: "tool", content: "timed out", tool_call_id: "c1", error: true },
    { role: "assistant", content: "I cannot tell." },
    { role: "user", content: "Pity." },
  ];
  expect(chatMessagesOf(imported(messages))).toEqual(messages);
});

it("writes each message of a traced run once, although every call and retry repeats the history", () => {
  const first = [system("Be brief."), user("Where is T-1?")];
  const request = toolCalls(["c1", "track", { id: "T-1" }]);
  const second = [...first, request, toolResult("c1", "in Lyon")];
  const run = runOf([
    root(),
    failedChat("a", { at: 10, input: first }),
    chat("b", { at: 200, input: first, output: request }),
    tool("c", "track", { at: 400, callId: "c1", args: '{"id":"T-1"}', result: "in Lyon" }),
    failedChat("d", { at: 600, input: second }),
    chat("e", { at: 800, input: second, output: assistant("It is in Lyon.") }),
  ]);
  expect(chatMessagesOf(run)).toEqual([
    { role: "system", content: "Be brief." },
    { role: "user", content: "Where is T-1?" },
    { role: "assistant", content: "", tool_calls: [called("c1", "track", '{"id":"T-1"}')] },
    { role: "tool", name: "track", content: "in Lyon", tool_call_id: "c1" },
    { role: "assistant", content: "It is in Lyon." },
  ]);
});

it("gives a tool call whose request was not recorded a request of its own", () => {
  const run = runOf([root(), tool("c", "pay", { args: '{"sum":5}', error: "card declined" })]);
  expect(chatMessagesOf(run)).toEqual([
    { role: "assistant", content: "", tool_calls: [called("c", "pay", '{"sum":5}')] },
    { role: "tool", name: "pay", content: "card declined", tool_call_id: "c", error: true },
  ]);
});

it("keeps the tool calls and the answer of every recorded run when it is imported again", () => {
  const toolsOf = (run) => stepsOf(run, "tool").map(({ name }) => name);
  // A run's first call can repeat the calls of earlier runs, and in a transcript those are steps too.
  const earlierTools = (run) =>
    (stepsOf(run, "model")[0]?.input ?? []).flatMap(({ toolCalls = [] }) => toolCalls.map(({ name }) => name));
  const runs = recordings().flatMap(({ name, records }) => runsOf(records).map((run) => ({ name, run })));
  const withText = runs.filter(({ run }) => run.content === "text" && chatMessagesOf(run).length > 0);
  expect(withText.length).toBeGreaterThan(20);
  for (const { name, run } of withText) {
    const again = imported(chatMessagesOf(run));
    expect.soft(toolsOf(again).sort(), name).toEqual([...earlierTools(run), ...toolsOf(run)].sort());
    if (run.answer) expect.soft(again.answer, name).toBe(run.answer);
  }
});
