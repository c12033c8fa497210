import { applyPatch } from "diff";
import fc from "fast-check";
import { expect, it } from "vitest";
import { diffTexts } from "../../../src/reports/prompts/text-diff.ts";

const diff = (before, after) => diffTexts(before, after, ["old", "new"]);
const without = (changes, left) => changes.flatMap(({ kind, text }) => (kind === left ? [] : text)).join("");
const edits = (before, after) => diff(before, after).changes.filter(({ kind }) => kind !== "same");

it("marks single words in a line that changed a little", () => {
  expect(edits("Be brief.\nRefunds above $150 need approval.", "Be brief.\nRefunds above $300 need approval.")).toEqual(
    [
      { kind: "removed", text: "150" },
      { kind: "added", text: "300" },
    ],
  );
});

it("marks only the new line when one is added at the end", () => {
  expect(edits("Be brief.", "Be brief.\nNever guess.")).toEqual([{ kind: "added", text: "\nNever guess." }]);
});

it("shows a rewritten line whole", () => {
  expect(edits("Answer in a few words", "Never give a delivery date")).toEqual([
    { kind: "removed", text: "Answer in a few words" },
    { kind: "added", text: "Never give a delivery date" },
  ]);
});

it("loses nothing of either text, in the changes or in the patch", () => {
  const text = fc
    .array(fc.constantFrom("refund", "返金", "😀", " ", "\n", "\n", "-", "+"))
    .map((parts) => parts.join(""));
  const property = fc.property(text, text, (before, after) => {
    const { changes, patch } = diff(before, after);
    expect([without(changes, "added"), without(changes, "removed")]).toEqual([before, after]);
    expect(applyPatch(`${before}\n`, patch)).toBe(`${after}\n`);
  });
  fc.assert(property, { seed: 1 });
});

it("gives both texts whole when they differ too much to align", () => {
  const lines = Array.from({ length: 30_000 }, (_, i) => `${i}\n`);
  const [before, after] = [lines.join(""), lines.toReversed().join("")];
  const { changes, patch } = diff(before, after);
  expect([patch === null, changes.map(({ text }) => text.length)]).toEqual([true, [before.length, after.length]]);
});
