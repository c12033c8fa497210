interface Anchor<Owner> {
  hint: string;
  /** The position in the hint of the three characters that were looked up. */
  offset: number;
  owner: Owner;
}

type OnHint<Owner> = (owner: Owner, at: number, hint: string) => void;

/** Keeps the first two bytes of a word, without their high bits. */
const PAIR = 0x7f7f;
const ANY_BYTE = -1;

/**
 * Finds a few hundred literal substrings in one pass. Every prompt passes through here, and a regular expression over
 * the whole text is several times slower.
 *
 * Each hint is identified by four consecutive bytes, which hold two overlapping triples. One of the two starts at an
 * even position, so the search looks up only every second triple. A hint of three bytes is entered with every byte that
 * may follow it.
 */
export class HintSearch<Owner extends { hints: string[] }> {
  /** For the first two bytes of a triple, one bit for each third byte. */
  readonly #filter = new Int32Array(PAIR + 1);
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
    this.#filter[pair & PAIR] = (this.#filter[pair & PAIR] as number) | (Number.isNaN(third) ? ANY_BYTE : 1 << third);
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

  /** Reports the hints from `from` on, nearly in order. One of three bytes may be missed at the very end. */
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

/** Whether the three low bytes of a word may belong to a hint. A shift uses only the low five bits of the third. */
const bitOf = (filter: Int32Array, word: number): number => ((filter[word & PAIR] as number) >> (word >> 16)) & 1;

/**
 * Skips the triples that belong to no hint, up to the last few bytes. It tests four of them with one branch, and
 * repeats `bitOf`, because calling it makes the loop twice as slow.
 */
function skipUnmarked(view: DataView, filter: Int32Array, from: number): number {
  let at = from;
  for (const last = view.byteLength - 12; at <= last; at += 8) {
    const a = view.getInt32(at, true);
    const b = view.getInt32(at + 4, true);
    const first = (filter[a & 0x7f7f] as number) >> (a >> 16);
    const second = (filter[(a >> 16) & 0x7f7f] as number) >> b;
    const third = (filter[b & 0x7f7f] as number) >> (b >> 16);
    const fourth = (filter[(b >> 16) & 0x7f7f] as number) >> view.getUint8(at + 8);
    if ((first | second | third | fourth) & 1) return at + (first & 1 ? 0 : second & 1 ? 2 : third & 1 ? 4 : 6);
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
