import { findSecrets, type Match } from "../contract/masking.ts";

const SLOTS = 64;
const STEP = 1024;
const MIN_LENGTH = 2 * STEP;
const MAX_CACHED_BYTES = 256 * 1024;
const MAX_CACHED_MATCHES = 1000;

interface Slot {
  bytes: Buffer;
  /** How many bytes of the text are in `bytes`, and how many it had. */
  kept: number;
  length: number;
  matches: readonly Match[];
}

/**
 * Remembers recent long texts, and where their secrets were. A prompt usually begins like an earlier one, and comparing
 * the two is many times faster than searching that part again.
 */
export class PrefixCache {
  readonly #slots = Array.from(
    { length: SLOTS },
    (): Slot => ({ bytes: Buffer.alloc(0), kept: 0, length: 0, matches: [] }),
  );

  findSecrets(text: Buffer): readonly Match[] {
    if (text.length < MIN_LENGTH) return findSecrets(text);
    const slot = this.#slotOf(text);
    const isWhole = text.length === slot.length && slot.kept === slot.length;
    if (isWhole && text.compare(slot.bytes, 0, slot.length) === 0) return slot.matches;

    const shared = sharedPrefixLength(text, slot);
    const matches = findSecrets(text, { shared, matches: slot.matches });
    if (matches.length <= MAX_CACHED_MATCHES) store(slot, text, shared, matches);
    return matches;
  }

  #slotOf(text: Buffer): Slot {
    let hash = 0;
    for (let at = 0; at < MIN_LENGTH; at += 67) hash = (Math.imul(hash, 31) + (text[at] as number)) | 0;
    return this.#slots[(hash >>> 0) % SLOTS] as Slot;
  }
}

/** A lower bound, found by bisection. */
function sharedPrefixLength(text: Buffer, { bytes, kept }: Slot): number {
  const most = Math.min(kept, text.length);
  let shared = 0;
  for (let step = 2 ** Math.floor(Math.log2(most)); step >= STEP / 2; step /= 2) {
    const end = shared + step;
    if (end <= most && text.compare(bytes, shared, end, shared, end) === 0) shared = end;
  }
  return shared;
}

function store(slot: Slot, text: Buffer, shared: number, matches: readonly Match[]): void {
  slot.matches = matches;
  slot.length = text.length;
  slot.kept = Math.min(text.length, MAX_CACHED_BYTES);
  const fits = slot.kept <= slot.bytes.length;
  if (!fits) slot.bytes = Buffer.allocUnsafeSlow(Math.min(2 * slot.kept, MAX_CACHED_BYTES));
  const from = fits ? shared : 0;
  text.copy(slot.bytes, from, from, slot.kept);
}
