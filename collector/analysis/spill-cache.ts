import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeSync } from "node:fs";
import { join } from "node:path";

interface OverflowLimits {
  /** A file takes no more once it is this large. */
  fileBytes: number;
  files: number;
  keys: number;
  /** What no one deletes, such as an erased run, still leaves the disk. */
  ageMs: number;
}

const LIMITS: OverflowLimits = { fileBytes: 32 * 2 ** 20, files: 32, keys: 100_000, ageMs: 3_600_000 };
const ROOM_BYTES = 2 ** 20;

interface ScratchFile {
  descriptor: number;
  openedAt: number;
  bytes: number;
  stretches: number;
}

interface Stretch {
  file: ScratchFile;
  start: number;
  length: number;
}

/**
 * Bytes by key, in files that have no name: nothing is synced, and nothing outlives the thread. It is a cache. The
 * oldest keys are dropped at its limits, and so is what a full disk refuses.
 */
export class SpillCache {
  readonly #folder: string;
  readonly #limits: OverflowLimits;
  /** Oldest first, as are the files. */
  readonly #stretches = new Map<string, Stretch[]>();
  readonly #files: ScratchFile[] = [];
  readonly #room = Buffer.allocUnsafeSlow(ROOM_BYTES);

  constructor(folder: string, limits: Partial<OverflowLimits> = {}) {
    this.#folder = folder;
    this.#limits = { ...LIMITS, ...limits };
  }

  /** Appends to each key its part of `bytes`, where the parts follow each other. */
  add(bytes: Buffer, parts: [key: string, length: number][]): void {
    const file = parts.length > 0 ? this.#write(bytes) : undefined;
    for (const [key, length] of parts) {
      if (file) this.#place(key, file, length);
      else this.delete(key);
    }
    this.#closeUnused();
    for (const key of this.#stretches.keys()) {
      if (!this.#isOverLimits()) break;
      this.delete(key);
    }
  }

  sizeOf(key: string): number {
    return this.#stretches.get(key)?.reduce((sum, { length }) => sum + length, 0) ?? 0;
  }

  /** All that the key has. The next call may overwrite it. */
  get(key: string): Buffer {
    const size = this.sizeOf(key);
    const bytes = size <= ROOM_BYTES ? this.#room : Buffer.allocUnsafeSlow(size);
    let at = 0;
    for (const { file, start, length } of this.#stretches.get(key) ?? []) {
      if (attempt(() => readSync(file.descriptor, bytes, at, length, start)) !== length) return bytes.subarray(0, 0);
      at += length;
    }
    return bytes.subarray(0, at);
  }

  delete(key: string): void {
    const stretches = this.#stretches.get(key);
    if (!stretches) return;
    this.#stretches.delete(key);
    for (const { file } of stretches) file.stretches--;
    this.#closeUnused();
  }

  #place(key: string, file: ScratchFile, length: number): void {
    const stretches = this.#stretches.get(key) ?? [];
    stretches.push({ file, start: file.bytes, length });
    this.#stretches.set(key, stretches);
    file.bytes += length;
    file.stretches++;
  }

  #isOverLimits(): boolean {
    const { files, keys, ageMs } = this.#limits;
    const isOld = this.#files.some(({ openedAt }) => Date.now() - openedAt > ageMs);
    return isOld || this.#files.length > files || this.#stretches.size > keys;
  }

  /** Returns the file at whose end the bytes now stand. */
  #write(bytes: Buffer): ScratchFile | undefined {
    return attempt(() => {
      const last = this.#files.at(-1);
      const file = last && last.bytes < this.#limits.fileBytes ? last : this.#open();
      return writeSync(file.descriptor, bytes, 0, bytes.length, file.bytes) === bytes.length ? file : undefined;
    });
  }

  #open(): ScratchFile {
    const path = join(this.#folder, `overflow-${randomUUID()}`);
    const file = { descriptor: openSync(path, "wx+", 0o600), openedAt: Date.now(), bytes: 0, stretches: 0 };
    this.#files.push(file);
    unlinkSync(path);
    return file;
  }

  #closeUnused(): void {
    for (const file of this.#files.filter(({ stretches }) => stretches === 0)) {
      this.#files.splice(this.#files.indexOf(file), 1);
      attempt(() => closeSync(file.descriptor));
    }
  }
}

function attempt<Result>(task: () => Result): Result | undefined {
  try {
    return task();
  } catch {
    return undefined;
  }
}
