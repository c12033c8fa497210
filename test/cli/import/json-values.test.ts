import fc from "fast-check";
import { expect, it } from "vitest";
import { entriesOf } from "../../../cli/import/file-entries.ts";
import { jsonValues } from "../../../cli/import/json-values.ts";

async function* inChunks(text, size) {
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

async function all(generator) {
  const items = [];
  for await (const item of generator) items.push(item);
  return items;
}

const SEEDED = { seed: 5, numRuns: 200 };
const objects = fc.array(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 }), { minKeys: 1 }), {
  minLength: 1,
  maxLength: 5,
});
const lines = (values) => values.map((value) => JSON.stringify(value));
const LAYOUTS = [
  (values) => lines(values).join("\n"),
  (values) => `\uFEFF${lines(values).join("\r\n\r\n")}\r\n`,
  (values) => JSON.stringify(values),
  (values) => JSON.stringify(values, null, 2),
  (values) => values.map((value) => JSON.stringify(value, null, "\t")).join(""),
];

it("finds the same objects in every layout, wherever the chunks end", () =>
  fc.assert(
    fc.asyncProperty(
      objects,
      fc.constantFrom(...LAYOUTS),
      fc.integer({ min: 1, max: 40 }),
      async (values, layout, size) => {
        const slices = await all(jsonValues(inChunks(layout(values), size)));
        expect(lines(slices.map(({ bytes }) => JSON.parse(bytes)))).toEqual(lines(values));
      },
    ),
    SEEDED,
  ));

it("loses no other line to one that is cut short", () =>
  fc.assert(
    fc.asyncProperty(objects, fc.nat(), async (values, cut) => {
      const [first] = lines(values);
      const text = [first.slice(0, 1 + (cut % (first.length - 1))), ...lines(values)].join("\n");
      const slices = await all(jsonValues(inChunks(text, 16)));
      expect(slices.slice(1).map(({ line, bytes }) => [line, String(bytes)])).toEqual(
        lines(values).map((each, i) => [i + 2, each]),
      );
    }),
    SEEDED,
  ));

it("reports, and never throws on, any bytes at all", () =>
  fc.assert(
    fc.asyncProperty(
      fc.constantFrom("", "\x1f\x8b\x08", "\n\x12", "\xff\xfe", "[{"),
      fc.uint8Array(),
      async (start, rest) => {
        const entries = await all(entriesOf(inChunks(Buffer.concat([Buffer.from(start, "latin1"), rest]), 7)));
        expect(entries.flatMap(({ records }) => records)).toEqual([]);
      },
    ),
    SEEDED,
  ));
