import fc from "fast-check";
import { expect, it } from "vitest";
import { unescapeJson } from "../../src/search/json-escapes.ts";

/** As Python's `json.dumps` writes it. */
const asciiJson = (value) =>
  JSON.stringify(value).replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);

it("brings back any words from JSON that is nested up to four deep", () => {
  const unit = fc.constantFrom(...'ab "\n\t/{:é返😀');
  const cases = fc.tuple(fc.string({ unit, maxLength: 100 }), fc.array(fc.boolean(), { minLength: 1, maxLength: 4 }));
  fc.assert(
    fc.property(cases, ([words, levels]) => {
      const json = levels.reduce((text, isAscii) => (isAscii ? asciiJson : JSON.stringify)({ a: [text] }), words);
      expect(unescapeJson(json)).toContain(words);
    }),
    { seed: 1, numRuns: 300 },
  );
});

it.each([
  ["a path", String.raw`open C:\temp\report.pdf`, String.raw`open C:\temp\report.pdf`],
  ["a quoted path", String.raw`open "C:\temp\report.pdf"`, String.raw`open "C:\temp\report.pdf"`],
  ["a path in JSON", String.raw`{"path":"C:\\temp\\new"}`, String.raw`{"path":"C:\temp\new"}`],
  ["code in JSON", String.raw`{"code":"print(\"a\\nb\")"}`, String.raw`{"code":"print("a\nb")"}`],
  ["JSON in a sentence", String.raw`Error 400: {"reason": "no \"id\""}`, 'Error 400: {"reason": "no "id""}'],
  ["JSON that was cut off", String.raw`{"a":"${"x".repeat(70)}\nb\u00`, `{"a":"${"x".repeat(70)}\nb\\u00`],
  ["escapes without quotes", String.raw`caf\u00e9 \\ud83d\\ude00`, "café 😀"],
])("reads %s", (_, text, expected) => expect(unescapeJson(text)).toBe(expected));

it.each(["\\", '"', '"\\', ' "', ':"\\n",', "\\u"])("ends on a megabyte of %s", (unit) => {
  // A pass that took quadratic time would run for minutes, and so exceed the test's time limit.
  const text = `${unit.repeat(2 ** 20 / unit.length)}\\`;
  expect(unescapeJson(text).length).toBeLessThanOrEqual(text.length);
});
