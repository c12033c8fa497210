import fc from "fast-check";
import { expect, test } from "vitest";
import { compareStates } from "../../src/contract/state.ts";

const found = (before, expected, after, ignore) =>
  compareStates({ before, expected, after, ignore }).map(({ path, kind }) => `${path} ${kind}`);

test("each field is a missing effect, a wrong value or an extra effect", () => {
  const before = { a: 0, b: 0, c: 0, d: 0 };
  expect(found(before, { a: 1, b: 1, c: 0, d: 1 }, { a: 0, b: 2, c: 2, d: 1 })).toEqual([
    "a missing_effect",
    "b wrong_value",
    "c extra_effect",
  ]);
});

test("a row that was not added, not removed or added unasked is one difference", () => {
  const row = { id: 1, paid: 5 };
  expect(found([], [row], [])).toEqual(["0 missing_effect"]);
  expect(found([row], [], [row])).toEqual(["0 missing_effect"]);
  expect(found([], [], [row])).toEqual(["0 extra_effect"]);
});

test("a bare name is ignored at any depth, and a path only where it leads", () => {
  const state = (n) => ({ at: n, note: n, rows: [{ at: n, note: n }] });
  expect(found(state(0), state(0), state(1), ["at", "rows.*.note"])).toEqual(["note extra_effect"]);
});

test("dates, big integers, bytes, maps and sets compare by value, and null is not absence", () => {
  const state = (list) => [new Date(5), 7n, Buffer.from("a"), new Map([["k", 1]]), new Set(list), Number.NaN];
  expect(found({}, state([1, 2]), state([2, 1]))).toEqual([]);
  expect(found({ a: 1 }, { a: null }, {})).toEqual(["a wrong_value"]);
});

test("a cycle is handled, and a state nested too deeply is refused", () => {
  const cycle = {};
  cycle.self = cycle;
  expect(found(cycle, cycle, cycle)).toEqual([]);
  expect(() => found(0, 0, JSON.parse("[".repeat(999) + "]".repeat(999)))).toThrow("nested more than 200 levels");
});

test("a check passes exactly when the state is as expected", () => {
  const json = fc.jsonValue({ maxDepth: 3 }).map((value) => JSON.parse(JSON.stringify(value)));
  const property = fc.property(json, json, (before, expected) => {
    expect(found(before, expected, structuredClone(expected))).toEqual([]);
    expect(found(before, expected, [expected])).not.toEqual([]);
  });
  fc.assert(property, { seed: 1 });
});
