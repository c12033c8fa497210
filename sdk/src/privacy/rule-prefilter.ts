import type { MaskRule } from "../../../src/contract/masking.ts";

const escapeRegExp = (text: string): string => text.replace(/\W/g, "\\$&");

/** A search is slow when its first character is common, so it starts at the first rare character of a hint. */
const suffixOf = (hint: string): string => hint.slice(Math.max(0, hint.search(/[A-Z_=/-]/)));

/**
 * Returns a function that finds, in one pass, the masking rules whose hints (literal substrings) occur in a text. It is
 * fast because most hints share a suffix, `_` or `-`.
 */
export function createRulePrefilter(rules: readonly MaskRule[]): (text: string) => MaskRule[] {
  const hints = rules.flatMap(({ hints }, rule) => hints.map((hint) => ({ hint, suffix: suffixOf(hint), rule })));
  const branches = [...new Set(hints.map(({ suffix }) => suffix))].map((suffix) => {
    const wholes = hints.filter((other) => other.suffix === suffix).map(({ hint }) => escapeRegExp(hint));
    return `${escapeRegExp(suffix)}(?<=${wholes.join("|")})`;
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
      for (const { hint, suffix, rule } of hints) found[rule] ||= text.endsWith(hint, match.index + suffix.length);
      // Hints may overlap.
      anyHint.lastIndex = match.index + 1;
    }
    return unhinted.filter((_, rule) => found[rule]);
  };
}
