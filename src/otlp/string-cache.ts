const SLOTS = 2048;
const MAX_WORDS = 16;

/** V8 keeps one copy of each property name, and compares two of them by their address. */
export const interned = (text: string): string => Object.keys({ [text]: 0 })[0] as string;

/**
 * Caches decoded strings by their bytes. Keys and short values repeat from span to span, and a lookup is cheaper than
 * decoding them again.
 */
export class StringCache {
  readonly #strings: string[] = new Array(SLOTS).fill("");
  readonly #lengths = new Uint8Array(SLOTS);
  /**
   * Each string's bytes as 32-bit words. The last word overlaps the one before unless the length is a multiple of 4.
   */
  readonly #words = new Int32Array(SLOTS * MAX_WORDS);
  readonly #prepare: (text: string) => string;

  constructor(prepare: (text: string) => string) {
    this.#prepare = prepare;
  }

  /** `view` must cover the same memory as `bytes`. */
  get(bytes: Buffer, view: DataView, start: number, end: number): string {
    const length = end - start;
    if (length < 4 || length > 4 * MAX_WORDS) return bytes.toString("utf8", start, end);
    const last = view.getInt32(end - 4, true);
    let hash = Math.imul(last ^ length, 0x9e3779b1);
    for (let at = start; at < end - 4; at += 4) hash = Math.imul(hash ^ view.getInt32(at, true), 0x9e3779b1);

    const slot = (hash >>> 16) & (SLOTS - 1);
    const words = this.#words;
    let word = slot * MAX_WORDS;
    let changed = (this.#lengths[slot] as number) ^ length;
    for (let at = start; at < end; at += 4, word++) {
      const value = at < end - 4 ? view.getInt32(at, true) : last;
      changed |= (words[word] as number) ^ value;
      words[word] = value;
    }
    if (changed !== 0) {
      this.#lengths[slot] = length;
      this.#strings[slot] = this.#prepare(bytes.toString("utf8", start, end));
    }
    return this.#strings[slot] as string;
  }
}
