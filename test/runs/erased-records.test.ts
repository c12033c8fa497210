import { expect, it } from "vitest";
import { read } from "../../src/dialects/read.ts";
import { findErased, tombstoneOf, userHashOf } from "../../src/runs/erased-records.ts";
import { agent, chat, event, plainSpan, root, T0, TRACE, user } from "../support/trace-builder.ts";

const observe = (records) => records.map((record) => read(record, "recent"));
const declaring = (id, more = {}) => ({ attributes: { "runlight.run.id": id, ...more } });
const ERASED_AT = T0 + 5000;
const ANN = { "user.id": "ann" };

function lateErased(erased, stored, { users = [], firstArrival = T0, isWhole = true } = {}) {
  const erasures = {
    tombstones: JSON.parse(JSON.stringify(observe(erased).map(tombstoneOf))),
    users: new Map(users.map((id) => [userHashOf(id), ERASED_AT])),
  };
  return [...findErased(TRACE, observe(stored), erasures, { firstArrival, isWhole }).ids].sort();
}

it("covers the rest of an open run, even if its root gives the run another id", () => {
  expect(lateErased([chat("a")], [chat("b"), root(declaring("order-1"))])).toEqual(["b", "root"]);
});

it("covers a late child and a repeated span, and spares the trace's other runs", () => {
  const erased = [agent("one", declaring("job-1")), chat("a", { parent: "one" })];
  const others = [agent("two", declaring("job-2")), chat("c", { parent: "two" }), chat("orphan", { parent: "three" })];
  const batch = plainSpan("root", { parent: "" });
  expect(lateErased(erased, [erased[1], chat("b", { parent: "one" }), ...others, batch])).toEqual(["a", "b"]);
});

it("covers the request around a trace's only run, unless the trace is loaded in part", () => {
  const erased = [agent("one", { at: 10, ...declaring("job-1") })];
  const stored = [plainSpan("root", { parent: "" }), plainSpan("later", { at: 9000, parent: "two" })];
  expect(lateErased(erased, stored)).toEqual(["root"]);
  expect(lateErased(erased, stored, { isWhole: false })).toEqual([]);
});

it("covers one turn of a session, and not the turns after it", () => {
  const prompt = (at) => event("codex.user_prompt", { at, attributes: { prompt: "Hi", "conversation.id": "talk" } });
  const answer = (at) =>
    event("codex.sse_event", {
      at,
      attributes: { "event.kind": "response.completed", input_token_count: 5, "conversation.id": "talk" },
    });
  expect(lateErased([prompt(0)], [answer(100), prompt(1000), answer(1100)])).toEqual([observe([answer(100)])[0].id]);
});

it.each([
  ["its root", [chat("a"), root({ attributes: ANN })]],
  ["an address beside another id", [chat("a"), root({ attributes: { "user.id": "7", "user.email": "ann" } })]],
  ["the request above it", [agent("a", declaring("job")), plainSpan("root", { parent: "", attributes: ANN })]],
])("covers an open run once %s names an erased user", (_, stored) => {
  expect(lateErased([], stored, { users: ["ann"] })).toEqual(["a", "root"]);
  expect(lateErased([], stored, { users: ["bob"] })).toEqual([]);
});

it("spares a user's run that started, or began to arrive, after the erasure", () => {
  expect(lateErased([], [root({ at: 6000, attributes: ANN })], { users: ["ann"] })).toEqual([]);
  expect(lateErased([], [root({ attributes: ANN })], { users: ["ann"], firstArrival: ERASED_AT + 1 })).toEqual([]);
});

it("keeps no text, user or declared id in a tombstone", () => {
  const records = [root({ agent: "ann's", ...declaring("job-of-ann", ANN) }), chat("a", { input: [user("I am ann")] })];
  expect(JSON.stringify(observe(records).map(tombstoneOf))).not.toContain("ann");
});
