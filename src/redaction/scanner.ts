import { endianness } from "node:os";
import type { MaskRule } from "../contract/masking.ts";
import { asString, type Text } from "../otlp/attributes.ts";
import { CleanTextCache } from "./clean-text-cache.ts";

/** The bytes around a hint that a pattern is tested on. They cover its lookbehind and its shortest match. */
const CONTEXT_BEFORE = 64;
const CONTEXT_AFTER = 384;
const [FIRST_PAIR, SECOND_PAIR] = [1, 2];

interface Anchor {
  hint: Buffer;
  /** The position in the hint of the three bytes that identify it. */
  offset: number;
  rule: MaskRule;
}

/**
 * A fast prefilter that says whether any rule may match a text, without decoding the text to a string. Every prompt
 * passes through here, and a regular expression over the whole text is several times slower.
 *
 * Each hint is identified by three consecutive bytes, which hold two overlapping byte pairs. One of the two pairs
 * always starts at an even address, so the scan only looks up the pairs at even addresses.
 */
export class Scanner {
  readonly #pairs = new Uint8Array(2 ** 16);
  readonly #anchors = new Map<number, Anchor[]>();
  readonly #anyHint: RegExp;
  readonly #clean = new CleanTextCache();

  /** Returns `undefined` unless the machine is little-endian and every rule has hints, each of three bytes or more. */
  static of(rules: MaskRule[]): Scanner | undefined {
    const usable = rules.every(({ hints }) => hints.length > 0 && hints.every((hint) => hint.length >= 3));
    return usable && endianness() === "LE" ? new Scanner(rules) : undefined;
  }

  private constructor(rules: MaskRule[]) {
    for (const rule of rules) {
      for (const text of rule.hints) {
        const [hint, offset] = [Buffer.from(text), rarestOffset(text)];
        const triple = hint.readUIntLE(offset, 3);
        this.#pairs[triple & 0xffff] = (this.#pairs[triple & 0xffff] as number) | FIRST_PAIR;
        this.#pairs[triple >>> 8] = (this.#pairs[triple >>> 8] as number) | SECOND_PAIR;
        this.#anchors.set(triple, [...(this.#anchors.get(triple) ?? []), { hint, offset, rule }]);
      }
    }
    const hints = rules.flatMap((rule) => rule.hints.map((hint) => hint.replace(/\W/g, "\\$&")));
    this.#anyHint = new RegExp(hints.join("|") || "(?!)");
  }

  mayMatch(text: Text): boolean {
    if (typeof text === "string" || text.length < 8) return this.#anyHint.test(asString(text));
    if (text.length < CleanTextCache.MIN_LENGTH) return this.#matchesFrom(text, 0);
    const shared = this.#clean.sharedPrefixLength(text);
    if (shared === Number.POSITIVE_INFINITY) return false;
    // The scan starts before the end of the shared prefix, because different text may follow a hint there.
    if (this.#matchesFrom(text, Math.max(0, shared - CONTEXT_AFTER))) return true;
    this.#clean.add(text, shared);
    return false;
  }

  #matchesFrom(text: Buffer, start: number): boolean {
    const head = start + (-(text.byteOffset + start) & 3);
    const words = new Int32Array(text.buffer, text.byteOffset + head, (text.length - head) >> 2);
    for (let i = nextMarked(words, this.#pairs, 0); i < words.length; i = nextMarked(words, this.#pairs, i + 1)) {
      if (this.#matchesBetween(text, head + 4 * i - 1, head + 4 * i + 2)) return true;
    }
    return (
      this.#matchesBetween(text, start, head) || this.#matchesBetween(text, head + 4 * words.length - 2, text.length)
    );
  }

  /** Checks the three-byte sequences that start at the positions from `first` to `last`. */
  #matchesBetween(text: Buffer, first: number, last: number): boolean {
    const pairs = this.#pairs;
    for (let at = Math.max(first, 0); at <= last && at + 2 < text.length; at++) {
      const middle = text[at + 1] as number;
      if (!((pairs[(text[at] as number) | (middle << 8)] as number) & FIRST_PAIR)) continue;
      if ((pairs[middle | ((text[at + 2] as number) << 8)] as number) & SECOND_PAIR && this.#matchesAt(text, at))
        return true;
    }
    return false;
  }

  #matchesAt(text: Buffer, at: number): boolean {
    for (const { hint, offset, rule } of this.#anchors.get(text.readUIntLE(at, 3)) ?? []) {
      const start = at - offset;
      let same = 0;
      while (same < hint.length && text[start + same] === hint[same]) same++;
      if (same < hint.length) continue;
      const around = text.toString("utf8", Math.max(0, start - CONTEXT_BEFORE), start + CONTEXT_AFTER);
      if (rule.longMatch || around.search(rule.pattern) !== -1) return true;
    }
    return false;
  }
}

/**
 * Finds the next 32-bit word that holds a pair of some hint. The loop has no call, which makes it about four times as
 * fast.
 */
function nextMarked(words: Int32Array, pairs: Uint8Array, from: number): number {
  let i = from;
  for (const count = words.length; i < count; i++) {
    const word = words[i] as number;
    if (((pairs[word & 0xffff] as number) | (pairs[word >>> 16] as number)) !== 0) break;
  }
  return i;
}

/** Characters by their frequency in English text, highest first. Any other character counts as rarer than these. */
const BY_FREQUENCY = " etaoinsrhldcumfpgwyb_vk";

/** Chooses the three bytes of a hint whose pairs are least likely to occur by chance. */
function rarestOffset(hint: string): number {
  const weight = (at: number) => 0.85 ** (BY_FREQUENCY + hint[at]).indexOf(hint[at] as string);
  const chance = (at: number) => weight(at + 1) * (weight(at) + weight(at + 2));
  const offsets = Array.from({ length: hint.length - 2 }, (_, offset) => offset);
  return offsets.reduce((best, offset) => (chance(offset) < chance(best) ? offset : best));
}
