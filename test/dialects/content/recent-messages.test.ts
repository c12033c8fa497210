import fc from "fast-check";
import { expect, it } from "vitest";
import { messagesOf } from "../../../src/dialects/content/messages.ts";
import { recentMessages } from "../../../src/dialects/content/recent-messages.ts";
import { lastTurn } from "../../../src/runs/turns.ts";

const padding = { role: "system", content: "x".repeat(1100) };
const text = fc.string({
  unit: fc.constantFrom('"', "\\", "{", "}", "[", "]", ",", "é", "😀", "\n", '"role":"assistant"'),
});
const message = fc.record({ content: text, role: fc.constantFrom("user", "assistant", "tool"), extra: fc.jsonValue() });

it("finds from the end what a parse of the whole finds", () => {
  const property = fc.property(fc.array(message), fc.constantFrom(0, 2), (messages, indent) => {
    const all = messagesOf([padding, ...messages], "user");
    const { from } = lastTurn(all);
    const recent = recentMessages(Buffer.from(JSON.stringify([padding, ...messages], null, indent)));
    expect(recent).toEqual({ messages: all.slice(from), isWhole: from === 0 });
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
});

it("never looks at the history in front of the turn", () => {
  const tail = '{"role":"user","content":"a"},{"role":"assistant","content":"b"}]';
  expect(recentMessages(`[${"not JSON ".repeat(200)},${tail}`).messages).toMatchObject([{ text: "b" }]);
});

it.each([
  JSON.stringify({ messages: [padding] }),
  JSON.stringify([[padding]]),
  JSON.stringify([padding, "text"]),
  JSON.stringify([padding]).slice(0, -5),
  `[${'"}'.repeat(600)}]`,
])("gives up on what is not an array of objects (%#)", (odd) => expect(recentMessages(odd)).toBeUndefined());
