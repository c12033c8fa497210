/**
 * Turns a literal phrase into a pattern for RE2, which ClickHouse runs in linear time. The stored text then needs no
 * case folding at ingest, and an excerpt shows it as it was written.
 */
import { z } from "zod";
import { decodeEscapes } from "./json-escapes.ts";

export const MAX_PHRASE_LENGTH = 500;

export const phraseSchema = z
  .string()
  .max(MAX_PHRASE_LENGTH, `a phrase may have at most ${MAX_PHRASE_LENGTH} characters`)
  .regex(/\S/, "the phrase is empty");

const SPACE = "[\t-\r \u00a0\u2000-\u200a\u2028\u2029\u202f\u3000]";
/**
 * A search box cannot hold a line break, so white space in a phrase matches any white space. That includes `\n` in
 * text that is not JSON, such as Python's `repr`, which is stored with its escapes.
 */
const ANY_SPACES = String.raw`(?:${SPACE}|\\[nrt])+`;

/** Spellings that RE2's case folding keeps apart, although they differ only in case, typography or escaping. */
const EQUIVALENTS = [
  ["ss", "ß"],
  // Turkish pairs i with İ, and ı with I.
  ["i", "İ", "ı", "i\u0307"],
  // Greek capitals are written without their accents.
  ...["αά", "εέ", "ηή", "ιίϊΐ", "οό", "υύϋΰ", "ωώ"].map((letters) => [...letters]),
  ["'", "’", "\\'"],
  ['"', '\\"'],
];
const SPELLINGS = new Map(EQUIVALENTS.flatMap((group) => group.map((spelling) => [spelling, group])));

const UNIT = new RegExp(`(${SPACE}+)|ss|i\u0307|.`, "gisu");

const quote = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replaceAll("\0", "\\x00");

function anyOf(patterns: string[]): string {
  const distinct = [...new Set(patterns)];
  return distinct.length === 1 ? (distinct[0] as string) : `(?:${distinct.join("|")})`;
}

/** An accented letter may be stored as one character, or as a letter and its accent. */
function unitPattern(unit: string): string {
  const spellings = SPELLINGS.get(unit.toLowerCase()) ?? [unit];
  return anyOf(spellings.flatMap((spelling) => [spelling, spelling.normalize("NFD")]).map(quote));
}

/** The pattern has no capturing group, so ClickHouse's `extract` returns the whole match. */
export function phrasePattern(given: string): string {
  const phrase = given.toWellFormed();
  const units = phrase.normalize("NFC").matchAll(UNIT);
  const patterns = [Array.from(units, ([unit, space]) => (space ? ANY_SPACES : unitPattern(unit))).join("")];
  // The phrase may have been copied from raw JSON, whose escapes are not stored.
  const decoded = decodeEscapes(phrase).toWellFormed();
  if (decoded !== phrase) patterns.push(quote(decoded));
  // Composing replaces some characters for good, such as the compatibility forms of Chinese ones.
  if (phrase !== phrase.normalize("NFC")) patterns.push(quote(phrase));
  return `(?i)${anyOf(patterns)}`;
}
