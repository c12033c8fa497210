const SLOTS = 64;
const STEP = 1024;
const MAX_CACHED_BYTES = 256 * 1024;

/**
 * Caches recent long texts that held no secret. A prompt usually begins like an earlier one, and comparing the two is
 * many times faster than scanning that part again.
 */
export class CleanTextCache {
  static readonly MIN_LENGTH = 2 * STEP;
  readonly #slots = Array.from({ length: SLOTS }, () => ({ bytes: Buffer.alloc(0), kept: 0, length: 0 }));

  /** A lower bound on the prefix that `text` shares with a cached text, or infinity if the two are identical. */
  sharedPrefixLength(text: Buffer): number {
    const { bytes, kept, length } = this.#slotOf(text);
    const isSame = (start: number, end: number) => text.compare(bytes, start, end, start, end) === 0;
    if (text.length === length && kept === length && isSame(0, length)) return Number.POSITIVE_INFINITY;
    const most = Math.min(kept, text.length);
    let shared = 0;
    for (let step = 2 ** Math.floor(Math.log2(most)); step >= STEP / 2; step /= 2) {
      if (shared + step <= most && isSame(shared, shared + step)) shared += step;
    }
    return shared;
  }

  /** `shared` must be the result of the `sharedPrefixLength` call that was just made for this text. */
  add(text: Buffer, shared: number): void {
    const slot = this.#slotOf(text);
    slot.length = text.length;
    slot.kept = Math.min(text.length, MAX_CACHED_BYTES);
    const fits = slot.kept <= slot.bytes.length;
    if (!fits) slot.bytes = Buffer.allocUnsafeSlow(Math.min(2 * slot.kept, MAX_CACHED_BYTES));
    const from = fits ? shared : 0;
    text.copy(slot.bytes, from, from, slot.kept);
  }

  #slotOf(text: Buffer) {
    let hash = 0;
    for (let at = 0; at < CleanTextCache.MIN_LENGTH; at += 67) hash = (Math.imul(hash, 31) + (text[at] as number)) | 0;
    return this.#slots[(hash >>> 0) % SLOTS] as { bytes: Buffer; kept: number; length: number };
  }
}
