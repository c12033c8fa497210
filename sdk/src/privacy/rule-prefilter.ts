import type { MaskRule } from "../../../src/contract/masking.ts";

const literal = (text: string): string => text.replace(/\W/g, "\\$&");

/** A search is slow when its first character is common, so a hint is looked for from a rare one on. */
const tailOf = (hint: string): string => hint.slice(Math.max(0, hint.search(/[A-Z_=/-]/)));

/** Gives the rules that could match a text, in one pass. It is quick because most hints share a tail, `_` or `-`. */
export function rulesFinder(rules: readonly MaskRule[]): (text: string) => MaskRule[] {
  const hints = rules.flatMap(({ hints }, rule) => hints.map((hint) => ({ hint, tail: tailOf(hint), rule })));
  const branches = [...new Set(hints.map(({ tail }) => tail))].map((tail) => {
    const wholes = hints.filter((other) => other.tail === tail).map(({ hint }) => literal(hint));
    return `${literal(tail)}(?<=${wholes.join("|")})`;
  });
  const anyHint = new RegExp(branches.join("|"), "g");
  const always = rules.map(({ hints }) => hints.length === 0);
  const unhinted = rules.map((rule) => ({ ...rule, hints: [] }));
  const forAnyText = unhinted.filter((_, rule) => always[rule]);

  return (text) => {
    let match = anyHint.exec(text);
    if (!match) return forAnyText;
    const found = [...always];
    for (; match; match = anyHint.exec(text)) {
      for (const { hint, tail, rule } of hints) found[rule] ||= text.endsWith(hint, match.index + tail.length);
      // Hints may overlap.
      anyHint.lastIndex = match.index + 1;
    }
    return unhinted.filter((_, rule) => found[rule]);
  };
}
