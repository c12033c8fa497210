const SLOTS = 64;
const STEP = 1024;
const MOST_KEPT = 256 * 1024;

/**
 * Copies of the last long texts that held no secret. A prompt begins as an earlier one did, and comparing the two is
 * many times faster than searching it again.
 */
export class CleanTexts {
  static readonly SHORTEST = 2 * STEP;
  readonly #slots = Array.from({ length: SLOTS }, () => ({ bytes: Buffer.alloc(0), kept: 0, length: 0 }));

  /** How many bytes at least a text begins with that a clean one began with; infinite if it is that very text. */
  sharedStart(text: Buffer): number {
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

  /** `shared` is what `sharedStart` has just said of it. */
  add(text: Buffer, shared: number): void {
    const slot = this.#slotOf(text);
    slot.length = text.length;
    slot.kept = Math.min(text.length, MOST_KEPT);
    const fits = slot.kept <= slot.bytes.length;
    if (!fits) slot.bytes = Buffer.allocUnsafeSlow(Math.min(2 * slot.kept, MOST_KEPT));
    const from = fits ? shared : 0;
    text.copy(slot.bytes, from, from, slot.kept);
  }

  #slotOf(text: Buffer) {
    let hash = 0;
    for (let at = 0; at < CleanTexts.SHORTEST; at += 67) hash = (Math.imul(hash, 31) + (text[at] as number)) | 0;
    return this.#slots[(hash >>> 0) % SLOTS] as { bytes: Buffer; kept: number; length: number };
  }
}
