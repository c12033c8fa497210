/** These tests count work and inspect patterns, so they need no clock. `npm run bench -- masking` measures the time. */
import { expect, test } from "vitest";
import { NEAR_MATCHES, repeatTo } from "../../../bench/input/near-matches.ts";
import { maskSecrets } from "../../../src/contract/masking.ts";
import { Reader } from "../../../src/contract/secrets/escapes.ts";
import { PERSONAL_DATA } from "../../../src/redaction/personal-data.ts";
import { ORDINARY, SECRETS, unmarked } from "./examples.ts";

/** Runs `work` while every call of a method is reported. A spy of the test runner would keep millions of calls. */
function watching(prototype, method, onCall, work) {
  const original = prototype[method];
  prototype[method] = function (argument) {
    onCall(this, argument);
    return original.call(this, argument);
  };
  try {
    work();
  } finally {
    prototype[method] = original;
  }
}

/** The pattern with each escape and each class of characters as one letter. */
const outline = ({ source }) => source.replace(/\\./g, "c").replace(/\[[^\]]*\]/g, "c");
const UNBOUNDED = /[*+]|,\}/;
/** A repetition after which nothing is required cannot fail, so the text that it reads is masked and not read again. */
const FINAL_REPETITION = /c\*(?:\(\?:c+\*\)\?)?\)?$/;

test("a pattern that sees the whole text is tried at one position, and reads a bounded part or masks it", () => {
  const patterns = new Set();
  for (const example of [...SECRETS.map(unmarked), ...ORDINARY, ...Object.values(NEAR_MATCHES).flat()]) {
    // The words make the text longer than any part of it that a rule cuts out.
    const text = `${example} ${"and more ".repeat(80)}`;
    const onCall = (pattern, subject) => subject === text && patterns.add(pattern);
    watching(RegExp.prototype, "exec", onCall, () => maskSecrets(text));
  }
  expect(patterns.size).toBeGreaterThan(50);
  const isBounded = (pattern) => pattern.sticky && !UNBOUNDED.test(outline(pattern).replace(FINAL_REPETITION, ""));
  expect([...patterns].filter((pattern) => !isBounded(pattern))).toEqual([]);
});

test("every repetition in a pattern for personal data has an upper bound", () => {
  expect(Object.values(PERSONAL_DATA).filter(({ pattern }) => UNBOUNDED.test(outline(pattern)))).toEqual([]);
});

test.for(Object.entries(NEAR_MATCHES))("near-matches of %s read each character only a few times", ([, units]) => {
  const stepsPerCharacter = (unit) => {
    const text = repeatTo(unit, Math.max(units.length > 100 ? 600 : 20_000, 4 * unit.length));
    let steps = 0;
    watching(
      Reader.prototype,
      "next",
      () => steps++,
      () => maskSecrets(text),
    );
    return steps / text.length;
  };
  expect(units.filter((unit) => stepsPerCharacter(unit) > 6)).toEqual([]);
});
