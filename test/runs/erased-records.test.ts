import { expect, it } from "vitest";
import { read } from "../../src/dialects/read.ts";
import { runIdsByObservation } from "../../src/runs/assemble.ts";
import { findErased, tombstoneOf, tookOverId, userHashOf } from "../../src/runs/erased-records.ts";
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

/** Analyses the trace after each batch, and deletes and leaves tombstones as a collector does. */
function replay(erased, batches, users = []) {
  const tombstones = observe(erased).map(tombstoneOf);
  const erasures = { tombstones, users: new Map(users.map((id) => [userHashOf(id), ERASED_AT])) };
  let stored = [];
  const runs = batches.map((batch) => {
    stored.push(...observe(batch));
    const found = findErased(TRACE, stored, erasures, { firstArrival: ERASED_AT + 1, isWhole: true });
    tombstones.push(...JSON.parse(JSON.stringify(found.tombstones)));
    stored = stored.filter(({ id }) => !found.ids.has(id));
    const shown = stored.filter(({ id }) => !found.held.has(id));
    return [...new Set(runIdsByObservation(TRACE, shown).values())];
  });
  return { runs, left: stored.map(({ id }) => id).sort() };
}

const idsOf = (records) =>
  observe(records)
    .map(({ id }) => id)
    .sort();
const BOB = { "user.id": "bob" };
const prompt = (at) => event("codex.user_prompt", { at, attributes: { prompt: "Hi", "conversation.id": "talk" } });
const answer = (at) =>
  event("codex.sse_event", {
    at,
    attributes: { "event.kind": "response.completed", input_token_count: 5, "conversation.id": "talk" },
  });
function annotation(kind, id, fields, attributes) {
  const own = kind === "check" ? { "runlight.check.name": "ok" } : { "runlight.feedback.rating": 1 };
  const record = plainSpan(id, { name: kind, ...fields, attributes: { "runlight.kind": kind, ...own, ...attributes } });
  expect(observe([record])[0].kind).toBe(kind);
  return record;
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

it("covers a user's run by its start, whenever it arrives, and spares imports", () => {
  const late = { users: ["ann"], firstArrival: ERASED_AT + 1 };
  expect(lateErased([], [root({ attributes: ANN })], late)).toEqual(["root"]);
  expect(lateErased([], [root({ at: 6000, attributes: ANN })], late)).toEqual([]);
  expect(lateErased([], [root({ attributes: { ...ANN, "runlight.source": "import" } })], late)).toEqual([]);
});

it.each([{}, declaring("job")])("never shows an open run's remaining spans, and deletes them all", (fields) => {
  const [inner, tool] = [chat("inner", { at: 30, parent: "tool" }), plainSpan("tool", { at: 20 })];
  for (const order of [
    [chat("b"), inner, tool, root(fields)],
    [inner, root(fields), chat("b"), tool],
    [root(fields), inner, tool, chat("b")],
  ]) {
    const batches = order.map((one) => [one]);
    expect(replay([chat("a")], batches)).toEqual({ runs: [[], [], [], []], left: [] });
  }
});

it.each([
  ["feedback", () => annotation("feedback", "hers", { at: 6000 }, ANN)],
  ["a log without a span", () => event("app.note", { at: 20, attributes: ANN })],
  ["a call that arrives before its parent", () => chat("hers", { at: 20, parent: "tool", attributes: ANN })],
])("deletes only the record when %s in another's run names an erased user", (_, hers) => {
  const batches = [[chat("a", { attributes: BOB })], [hers()], [plainSpan("tool"), root({ attributes: BOB })]];
  expect(replay([], batches, ["ann"])).toEqual({ runs: [[TRACE], [TRACE], [TRACE]], left: ["a", "root", "tool"] });
});

it("spares a later run whose first span is a check", () => {
  const check = annotation("check", "check", { at: 20, parent: "two" }, { "runlight.run.id": "B" });
  const rest = [chat("b", { at: 30, parent: "two" }), agent("two", { at: 15, ...declaring("B") })];
  expect(replay([root(), chat("a")], [[check], rest])).toEqual({ runs: [[], ["B"]], left: ["b", "check", "two"] });
});

it.each([
  ["after", 20_000, [TRACE]],
  ["during", 50, []],
])("spares a run that starts %s the erased one, and declares its id only on its root", (_, at, meanwhile) => {
  const batches = [[chat("b", { at, parent: "two" })], [agent("two", { at, ...declaring("B") })]];
  expect(replay([root(), chat("a")], batches)).toEqual({ runs: [meanwhile, ["B"]], left: ["b", "two"] });
});

it("gives checks and logs to the turn that took over an erased turn's id", () => {
  const check = annotation("check", "check", { at: 1500, parent: "" }, { "runlight.target.run_id": TRACE });
  const note = (at) => event("app.note", { at });
  expect(observe([note(0)])[0].kind).toBe("frame");
  const later = [prompt(1000), answer(1100), note(1200), check];
  expect(replay([prompt(0), note(1050)], [[note(50), ...later]])).toEqual({ runs: [[TRACE]], left: idsOf(later) });
  expect(replay([prompt(0)], [[check]]).left).toEqual([]);
});

it("spares a turn whose first event arrives before its prompt", () => {
  const rest = [prompt(1000), answer(1200)];
  expect(replay([prompt(0)], [[answer(1100)], rest])).toEqual({ runs: [[], [TRACE]], left: idsOf(rest) });
});

it("tells the turn that took over an id from the erased turn, and from an earlier one", () => {
  const tombstones = observe([prompt(1000), answer(1100)]).map(tombstoneOf);
  expect([2000, 1000, 0].map((at) => tookOverId(TRACE, tombstones, T0 + at))).toEqual([true, false, false]);
});

it("spares a concurrent open run's HTTP span", () => {
  const erased = [agent("one", declaring("job-1")), chat("a", { at: 50, parent: "one" })];
  expect(replay(erased, [[plainSpan("http", { at: 20, parent: "two" })]]).left).toEqual(["http"]);
});

it("keeps no text, user or declared id in a tombstone", () => {
  const records = [root({ agent: "ann's", ...declaring("job-of-ann", ANN) }), chat("a", { input: [user("I am ann")] })];
  expect(JSON.stringify(observe(records).map(tombstoneOf))).not.toContain("ann");
});
