interface Anchor<Owner> {
  hint: string;
  /** The position in the hint of the three characters that were looked up. */
  offset: number;
  owner: Owner;
}

type OnHint<Owner> = (owner: Owner, at: number, hint: string) => void;

/** Hashes the three low bytes of a word to 18 bits. The factor ends in a zero byte, which drops the fourth. */
const hashOf = (word: number): number => Math.imul(word, 0x3779b100) >>> 14;

/**
 * Finds a few hundred literal substrings in one pass. Every prompt passes through here, and a regular expression over
 * the whole text is several times slower.
 *
 * Each hint is identified by four consecutive bytes, which hold two overlapping triples. One of the two starts at an
 * even position, so the search looks up only every second triple. A hint of three bytes is entered with every byte that
 * may follow it.
 */
export class HintSearch<Owner extends { hints: string[] }> {
  /** One bit for each hash of a triple. */
  readonly #filter = new Int32Array(2 ** 18 / 32);
  /** The key is the first two bytes of a triple. */
  readonly #anchors = new Map<number, Anchor<Owner>[]>();

  constructor(owners: readonly Owner[]) {
    for (const owner of owners) {
      for (const hint of new Set(owner.hints)) {
        const rarest = rarestOffset(hint);
        for (const offset of [rarest, rarest + 1]) this.#add({ hint, offset, owner });
      }
    }
  }

  #add(anchor: Anchor<Owner>): void {
    const { hint, offset } = anchor;
    const pair = hint.charCodeAt(offset) | (hint.charCodeAt(offset + 1) << 8);
    const third = hint.charCodeAt(offset + 2);
    const [first, last] = Number.isNaN(third) ? [0, 127] : [third, third];
    for (let byte = first; byte <= last; byte++) {
      const hash = hashOf(pair | (byte << 16));
      this.#filter[hash >>> 5] = (this.#filter[hash >>> 5] as number) | (1 << hash);
    }
    this.#anchors.set(pair, [...(this.#anchors.get(pair) ?? []), anchor]);
  }

  /** Whether the text has a hint. For a short text this costs less than a copy to bytes. */
  occursIn(text: string): boolean {
    for (let at = 0, next = text.charCodeAt(0); at + 2 < text.length; at += 2) {
      const pair = next | (text.charCodeAt(at + 1) << 8);
      next = text.charCodeAt(at + 2);
      if (!bitOf(this.#filter, pair | (next << 16))) continue;
      for (const { hint, offset } of this.#anchors.get(pair) ?? []) if (text.startsWith(hint, at - offset)) return true;
    }
    return false;
  }

  /** Reports the hints from `from` on, nearly in order. One of three bytes counts only if ASCII follows it. */
  search(bytes: Uint8Array, from: number, onHint: OnHint<Owner>): void {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    for (let at = from & ~1; at + 2 < bytes.length; at += 2) {
      at = skipUnmarked(view, this.#filter, at);
      const pair = (bytes[at] as number) | ((bytes[at + 1] as number) << 8);
      if (bitOf(this.#filter, pair | ((bytes[at + 2] as number) << 16))) this.#report(bytes, at, pair, onHint);
    }
  }

  #report(bytes: Uint8Array, at: number, pair: number, onHint: OnHint<Owner>): void {
    const anchors = this.#anchors.get(pair);
    if (!anchors) return;
    for (const { hint, offset, owner } of anchors) {
      let same = 0;
      while (same < hint.length && bytes[at - offset + same] === hint.charCodeAt(same)) same++;
      if (same === hint.length) onHint(owner, at - offset, hint);
    }
  }
}

function bitOf(filter: Int32Array, word: number): number {
  const hash = hashOf(word);
  return ((filter[hash >>> 5] as number) >>> hash) & 1;
}

/**
 * Skips the triples that belong to no hint, up to the last few bytes. It repeats `hashOf` and `bitOf`, because calling
 * them makes the loop twice as slow.
 */
function skipUnmarked(view: DataView, filter: Int32Array, from: number): number {
  let at = from;
  for (const last = view.byteLength - 8; at <= last; at += 4) {
    const first = Math.imul(view.getInt32(at, true), 0x3779b100) >>> 14;
    const second = Math.imul(view.getInt32(at + 2, true), 0x3779b100) >>> 14;
    if (((filter[first >>> 5] as number) >>> first) & 1) return at;
    if (((filter[second >>> 5] as number) >>> second) & 1) return at + 2;
  }
  return at;
}

/** Characters by their frequency in prompts, highest first. Any other character counts as rarer than these. */
const BY_FREQUENCY = ' etaoinsr"hldcum\\fpg:wyb_.vk';

/** Chooses the four characters of a hint whose triples are least likely to occur by chance. */
function rarestOffset(hint: string): number {
  const weights = [...hint].map((char) => 0.85 ** (BY_FREQUENCY + char).indexOf(char));
  const chances = weights.slice(3).map((last, at) => {
    const [first = 1, second = 1, third = 1] = weights.slice(at);
    return second * third * (first + last);
  });
  return Math.max(0, chances.indexOf(Math.min(...chances)));
}
