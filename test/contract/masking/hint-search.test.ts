import fc from "fast-check";
import { expect, test } from "vitest";
import { SECRET_RULES } from "../../../src/contract/masking.ts";
import { HintSearch } from "../../../src/contract/secrets/hint-search.ts";

test("the quick search finds each hint that a plain one does, once", () => {
  const hints = [...new Set(SECRET_RULES.flatMap((rule) => rule.hints))];
  const search = new HintSearch([{ hints }]);
  const pieces = fc.array(fc.oneof(fc.constantFrom(...hints), fc.string({ maxLength: 3 })), { maxLength: 6 });
  const property = fc.property(pieces, (given) => {
    const text = `${given.join("")}.`;
    const plain = [...text].flatMap((_, at) => hints.filter((h) => text.startsWith(h, at)).map((h) => `${at} ${h}`));
    const found = [];
    search.search(Buffer.from(text), 0, (_, at, hint) => found.push(`${at} ${hint}`));
    expect(found.sort()).toEqual(plain.sort());
    expect(search.occursIn(text)).toBe(plain.length > 0);
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
