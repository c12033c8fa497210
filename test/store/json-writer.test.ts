import fc from "fast-check";
import { expect, it } from "vitest";
import { jsonBytes } from "../../src/store/row-binary/json-writer.ts";

const isExact = (value) => jsonBytes(value).equals(Buffer.from(JSON.stringify(value)));
const holdsFor = (values, numRuns) =>
  fc.assert(
    fc.property(values, (value) => isExact({ value })),
    { seed: 1, numRuns },
  );

it("writes any data as JSON.stringify does", () => {
  holdsFor(fc.jsonValue({ stringUnit: "binary" }), 500);
  expect(isExact({ a: undefined, b: [undefined, Number.NaN, -0, 1 / 0], c: { d: undefined }, e: [] })).toBe(true);
});

it("escapes every character wherever it stands", () => {
  const unit = fc.constantFrom(...'ab !#[]"\\\n\t\0\x1f\x7f¢Ü’😀', "\ud83d");
  holdsFor(fc.string({ unit, maxLength: 20 }), 2000);
  holdsFor(fc.string({ unit: unit.filter((char) => char.isWellFormed()), maxLength: 200, size: "max" }), 500);
});

it("writes counts and times with their shortest digits", () => {
  const numbers = fc.tuple(fc.bigInt(0n, 2n ** 53n), fc.integer({ min: 0, max: 52 }), fc.constantFrom(1, 10, 1000));
  holdsFor(
    numbers.map(([digits, shift, divisor]) => Number(digits >> BigInt(shift)) / divisor),
    5000,
  );
  expect(isExact([0, 0.001, 999999.999, 1e6, 1000000.01, 2 ** 42 - 0.001, 2 ** 42, 0.1 + 0.2, 1e-7, 1e21])).toBe(true);
});

it("writes values that outgrow its buffer, and frozen lists at any position", () => {
  const tools = Object.freeze([{ name: "search", description: "x".repeat(30_000) }]);
  for (const length of [0, 1, 8, 9, 20]) expect(isExact({ lists: Array(length).fill(tools), tools })).toBe(true);
  for (const item of ["\0".repeat(50_000), Array(200_000).fill(1), Array(100_000).fill({})])
    expect(isExact([item, item])).toBe(true);
});
