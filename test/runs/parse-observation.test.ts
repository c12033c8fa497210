import fc from "fast-check";
import { expect, test } from "vitest";
import { promptHashOf } from "../../src/runs/excerpt.ts";
import { shortHash } from "../../src/runs/hash.ts";
import { parseObservation } from "../../src/runs/parse-observation.ts";

const RULES = "Follow the rules.\n".repeat(200);

const firstCall = (prompt, tools, hash = "1a.2b") => ({
  kind: "model",
  input: [
    { role: "system", text: prompt },
    { role: "user", text: "Hi" },
  ],
  offer: { hash, tools },
  output: { role: "assistant", text: "Hello", toolCalls: [] },
});

const roundTrip = (observation) => parseObservation(JSON.stringify(observation));

test("the runs of one agent share their tool definitions", () => {
  const call = firstCall(RULES, [{ name: "get_order" }]);
  const [first, second] = [roundTrip(call), roundTrip(call)];
  expect(second).toEqual(call);
  expect(second.offer.tools).toBe(first.offer.tools);
});

test("prompts of one length and tools with one checksum are kept apart", () => {
  for (const name of ["a", "b", "a", "a"]) {
    const call = firstCall(RULES + name, [{ name }]);
    expect(roundTrip(call)).toEqual(call);
    expect(promptHashOf(RULES + name)).toBe(shortHash(RULES + name, 12));
  }
});

test("a value that looks like a model call stays where it is", () => {
  const call = firstCall(RULES, [{ name: "get_order" }]);
  const check = { kind: "check", differences: [{ path: "request", actual: call }] };
  const withOfferAsData = { kind: "model", input: call.input, extra: { offer: call.offer }, offer: { hash: "1a.2b" } };
  for (const observation of [call, check, withOfferAsData]) expect(roundTrip(observation)).toEqual(observation);
});

test("any prompt and any tools come back as they were stored", () => {
  const piece = fc.constantFrom('"', "\\", "\n", "é", "\ud800", '"}]', '"offer":{"hash":"1","tools":', "a");
  const text = fc.array(piece, { maxLength: 5 }).map((pieces) => pieces.join(""));
  const tools = fc.array(fc.record({ name: text }), { maxLength: 2 });
  fc.assert(
    fc.property(text, text, tools, fc.constantFrom("1", "2"), (start, end, offered, hash) => {
      const call = firstCall(start + RULES + end, offered, hash);
      expect([roundTrip(call), roundTrip(call)]).toEqual([call, call]);
    }),
    { seed: 1 },
  );
});
