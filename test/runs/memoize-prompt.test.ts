import { expect, it } from "vitest";
import { memoizeByPrompt } from "../../src/runs/memoize-prompt.ts";

it("computes a repeated prompt once, and tells prompts of one length apart", () => {
  const computed = [];
  const upper = memoizeByPrompt((prompt) => computed.push(prompt) && prompt.toUpperCase());
  expect(["abc", "abc", "abd", "abc"].map(upper)).toEqual(["ABC", "ABC", "ABD", "ABC"]);
  expect(computed).toEqual(["abc", "abd", "abc"]);
});
