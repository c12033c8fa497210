import { expect, it } from "vitest";
import { textsOf } from "../../src/search/run-texts.ts";
import { recordsOfTranscript, transcriptSchema } from "../../src/transcripts/transcript.ts";
import { runOf } from "../support/runs.ts";
import { assistant, chat, root, system, T0, tool, toolCalls, toolResult, user } from "../support/trace-builder.ts";

function listed(records) {
  const run = runOf(records);
  const { texts, kinds, positions } = textsOf(run);
  return texts.map((text, i) => [run.steps[positions[i] - 1].id, kinds[i], text]);
}

it("keeps each text once, with the step that it came from, and no system prompt", () => {
  const call = toolCalls(["1", "lookup", { id: "A-1" }]);
  const opening = [system("Be brief"), user("Where is it?")];
  expect(
    listed([
      root({ attributes: { "input.value": "Where is it?", "output.value": "Gone" } }),
      chat("first", { at: 1, input: opening, output: call }),
      tool("tool", "lookup", { at: 200, callId: "1", args: '{"id":"A-1"}', result: "lost" }),
      chat("second", { at: 300, input: [...opening, call, toolResult("1", "lost")], output: assistant("Gone") }),
    ]),
  ).toEqual([
    ["first", "user", "Where is it?"],
    ["tool", "arguments", '{"id":"A-1"}'],
    ["tool", "result", "lost"],
    ["second", "assistant", "Gone"],
  ]);
});

it.each([
  ["a new request", [user("Next")], ["Next"]],
  ["a request and a prefilled reply", [user("Next"), assistant("{")], ["Next"]],
  ["a request and a tool's result", [user("Next"), toolCalls(["1", "get"]), toolResult("1", "ok")], ["Next", "ok"]],
])("leaves the earlier turns of a conversation to their own runs, before %s", (_, turn, expected) => {
  const input = [user("Earlier"), assistant("Earlier reply"), ...turn];
  expect(listed([root(), chat("call", { input })]).map(([, , text]) => text)).toEqual(expected);
});

it("keeps every message of a transcript, even after its last reply", () => {
  const messages = ["Hello", "Refund it", "Done", "Thanks"].map((content, i) => ({
    role: i % 2 ? "user" : "assistant",
    content,
  }));
  expect(listed(recordsOfTranscript(transcriptSchema.parse({ id: "t", messages }), T0))).toEqual([
    ["m0", "assistant", "Hello"],
    ["m2", "user", "Refund it"],
    ["m2", "assistant", "Done"],
    ["m2", "user", "Thanks"],
  ]);
});

it("keeps no fingerprints", () => {
  const run = runOf([root(), chat("call", { input: [user("3f9a")] })]);
  expect(textsOf({ ...run, content: "fingerprints" }).texts).toEqual([]);
});
