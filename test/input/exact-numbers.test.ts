import fc from "fast-check";
import { expect, it } from "vitest";
import { quoteLongNumbers } from "../../src/input/exact-numbers.ts";

it("keeps the digits of any integer", () => {
  fc.assert(
    fc.property(fc.bigInt(), (integer) => {
      expect(String(JSON.parse(quoteLongNumbers(`{"a": [${integer}]}`)).a[0])).toBe(String(integer));
    }),
  );
});

it("changes no string, and no number that a float holds", () => {
  const text = fc
    .array(fc.constantFrom('"', "\\", "\\u", "2603192927274642682", ",", "e"))
    .map((parts) => parts.join(""));
  fc.assert(
    fc.property(fc.array(fc.oneof(text, fc.double(), fc.jsonValue())), (values) => {
      const json = JSON.stringify(values);
      expect(quoteLongNumbers(json)).toBe(json);
    }),
  );
});
