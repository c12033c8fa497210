import { expect, it } from "vitest";
import { excerptOf } from "../../src/runs/excerpt.ts";
import { runOf } from "../support/runs.ts";
import {
  agent,
  assistant,
  chat,
  failedChat,
  root,
  system,
  toolCalls,
  toolResult,
  user,
} from "../support/trace-builder.ts";

const excerpt = (...spans) => excerptOf(runOf([root(), ...spans]));

it("takes what the user said after the earlier turns, and the closing answer", () => {
  const input = [system("Be brief."), user("Hello"), assistant("Hi"), user("Where is A-1?"), user("It is urgent.")];
  const lookUp = toolCalls(["c1", "find"]);
  expect(
    excerpt(
      failedChat("refused", { at: 10, input }),
      chat("first", { at: 200, input, output: lookUp }),
      chat("last", { at: 400, input: [...input, lookUp, toolResult("c1", "sent")], output: assistant("On its way.") }),
    ),
  ).toEqual({
    systemPrompt: "Be brief.",
    asked: "Where is A-1?\n\nIt is urgent.",
    answered: "On its way.",
    laterMessages: 0,
  });
});

it("counts what the user says later in the same run", () => {
  const input = [user("Book a flight")];
  expect(
    excerpt(
      chat("first", { at: 10, input, output: assistant("Where to?") }),
      chat("last", { at: 400, input: [...input, assistant("Where to?"), user("Oslo")], output: assistant("Booked.") }),
    ),
  ).toMatchObject({ asked: "Book a flight", answered: "Booked.", laterMessages: 1 });
});

it("does not take a sub-agent's task for the user's message", () => {
  expect(
    excerpt(
      agent("guard", { at: 5, ms: 150, agent: "guard" }),
      chat("screen", { at: 10, parent: "guard", input: [user("Is this message safe?")], output: assistant("Yes") }),
      chat("own", { at: 400, input: [user("Where is A-1?")], output: assistant("On its way.") }),
    ),
  ).toMatchObject({ asked: "Where is A-1?", laterMessages: 0 });
});

it("has no texts for a run without content", () => {
  expect(excerpt(chat("only"))).toEqual({ systemPrompt: null, asked: null, answered: null, laterMessages: 0 });
});
