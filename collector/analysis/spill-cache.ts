import { randomUUID } from "node:crypto";
import { closeSync, openSync, readSync, unlinkSync, writeSync } from "node:fs";
import { join } from "node:path";

interface SpillLimits {
  /** A file takes no more once it is this large. */
  fileBytes: number;
  files: number;
  keys: number;
  /** Older files are dropped, so that data which is never deleted, such as an erased run, still leaves the disk. */
  ageMs: number;
}

const LIMITS: SpillLimits = { fileBytes: 32 * 2 ** 20, files: 32, keys: 100_000, ageMs: 3_600_000 };
const READ_BUFFER_BYTES = 2 ** 20;

interface ScratchFile {
  descriptor: number;
  openedAt: number;
  bytes: number;
  extents: number;
}

interface Extent {
  file: ScratchFile;
  start: number;
  length: number;
}

/**
 * A disk cache of bytes by key. Its files are unlinked and never synced, so nothing outlives the thread. At its limits
 * it drops the oldest keys, and on a full disk it drops what cannot be written.
 */
export class SpillCache {
  readonly #folder: string;
  readonly #limits: SpillLimits;
  /** Oldest first, as are the files. */
  readonly #extents = new Map<string, Extent[]>();
  readonly #files: ScratchFile[] = [];
  readonly #readBuffer = Buffer.allocUnsafeSlow(READ_BUFFER_BYTES);

  constructor(folder: string, limits: Partial<SpillLimits> = {}) {
    this.#folder = folder;
    this.#limits = { ...LIMITS, ...limits };
  }

  /** `bytes` holds the parts one after another. Each part is appended to its key's value. */
  add(bytes: Buffer, parts: [key: string, length: number][]): void {
    const file = parts.length > 0 ? this.#write(bytes) : undefined;
    for (const [key, length] of parts) {
      if (file) this.#addExtent(key, file, length);
      else this.delete(key);
    }
    this.#closeUnused();
    for (const key of this.#extents.keys()) {
      if (!this.#isOverLimits()) break;
      this.delete(key);
    }
  }

  sizeOf(key: string): number {
    return this.#extents.get(key)?.reduce((sum, { length }) => sum + length, 0) ?? 0;
  }

  /** Returns the key's whole value. The next call may overwrite the buffer. */
  get(key: string): Buffer {
    const size = this.sizeOf(key);
    const bytes = size <= READ_BUFFER_BYTES ? this.#readBuffer : Buffer.allocUnsafeSlow(size);
    let at = 0;
    for (const { file, start, length } of this.#extents.get(key) ?? []) {
      if (ignoreErrors(() => readSync(file.descriptor, bytes, at, length, start)) !== length)
        return bytes.subarray(0, 0);
      at += length;
    }
    return bytes.subarray(0, at);
  }

  delete(key: string): void {
    const extents = this.#extents.get(key);
    if (!extents) return;
    this.#extents.delete(key);
    for (const { file } of extents) file.extents--;
    this.#closeUnused();
  }

  /** Closes every file. */
  clear(): void {
    for (const key of this.#extents.keys()) this.delete(key);
  }

  #addExtent(key: string, file: ScratchFile, length: number): void {
    const extents = this.#extents.get(key) ?? [];
    extents.push({ file, start: file.bytes, length });
    this.#extents.set(key, extents);
    file.bytes += length;
    file.extents++;
  }

  #isOverLimits(): boolean {
    const { files, keys, ageMs } = this.#limits;
    const isOld = this.#files.some(({ openedAt }) => Date.now() - openedAt > ageMs);
    return isOld || this.#files.length > files || this.#extents.size > keys;
  }

  /** Appends the bytes to a file, and returns that file. */
  #write(bytes: Buffer): ScratchFile | undefined {
    return ignoreErrors(() => {
      const last = this.#files.at(-1);
      const file = last && last.bytes < this.#limits.fileBytes ? last : this.#open();
      return writeSync(file.descriptor, bytes, 0, bytes.length, file.bytes) === bytes.length ? file : undefined;
    });
  }

  #open(): ScratchFile {
    const path = join(this.#folder, `spill-${randomUUID()}`);
    const file = { descriptor: openSync(path, "wx+", 0o600), openedAt: Date.now(), bytes: 0, extents: 0 };
    this.#files.push(file);
    unlinkSync(path);
    return file;
  }

  #closeUnused(): void {
    for (const file of this.#files.filter(({ extents }) => extents === 0)) {
      this.#files.splice(this.#files.indexOf(file), 1);
      ignoreErrors(() => closeSync(file.descriptor));
    }
  }
}

function ignoreErrors<Result>(task: () => Result): Result | undefined {
  try {
    return task();
  } catch {
    return undefined;
  }
}
