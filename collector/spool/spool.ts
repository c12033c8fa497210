import { type FileHandle, mkdir, open, readdir, rename, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import pLimit from "p-limit";
import { type Quota, SharedCapacity } from "../runtime/shared-capacity.ts";
import { checkVersion, frame, lengthOf, parseSegment, SEGMENT_HEAD, type SegmentContent } from "./segment-file.ts";

export interface Segment {
  name: string;
  bytes: number;
  /** Epoch milliseconds. */
  openedAt: number;
  /** How long the analysis of its stored records has been put off on purpose. */
  deferredMs?: number;
}

/** Nothing was acknowledged; the sender should try again later. */
export class SpoolFullError extends Error {}

/** A segment ends with the write that takes it past this. */
export const SEGMENT_BYTES = 32 * 2 ** 20;
const MAX_UNWRITTEN_BYTES = 128 * 2 ** 20;
const SEGMENT_NAME = /^\d+\.spool$/;
const REPLACEMENT_NAME = "replacement.tmp";
/** After a rejected write, the spool counts as full for this long, or until a write succeeds. */
const FULL_FOR_MS = 5000;

/** An append-only queue of payloads on disk. It knows nothing of what they hold. */
export class Spool {
  /** Closed for writing and not yet removed, oldest first. */
  readonly sealed: Segment[];
  /** The payloads that did not fit into the project's share, and the time of the last one in epoch milliseconds. */
  readonly shareRefusals = { requests: 0, lastAt: 0 };
  readonly #folder: string;
  readonly #quota: Quota;
  readonly #mutex = pLimit(1);
  #current: { segment: Segment; file: FileHandle } | undefined;
  #waiting: { frames: [Buffer, Buffer][]; bytes: number; written: Promise<void> } | undefined;
  #lastNumber: number;
  #refusal: { at: number; isShare: boolean } | undefined;

  /** `limit` is a number of bytes, or the project's part of what the spools of all projects may hold. */
  static async open(folder: string, limit: number | Quota): Promise<Spool> {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    const segments: Segment[] = [];
    for (const name of (await readdir(folder)).filter((each) => SEGMENT_NAME.test(each)).sort()) {
      const file = await open(join(folder, name));
      const { buffer } = await file.read(Buffer.alloc(SEGMENT_HEAD.length)).finally(() => file.close());
      checkVersion(buffer);
      const { size } = await stat(join(folder, name));
      segments.push({ name, bytes: size, openedAt: Math.min(Number.parseInt(name, 10) / 1000, Date.now()) });
    }
    return new Spool(folder, typeof limit === "number" ? new SharedCapacity(limit).quota() : limit, segments);
  }

  private constructor(folder: string, quota: Quota, segments: Segment[]) {
    this.#folder = folder;
    this.#quota = quota;
    this.sealed = segments;
    quota.add(segments.reduce((sum, segment) => sum + segment.bytes, 0));
    this.#lastNumber = Number.parseInt(segments.at(-1)?.name ?? "0", 10);
  }

  get bytes(): number {
    return this.#quota.used;
  }

  /** The bytes that this spool may hold now. */
  get limit(): number {
    return this.#quota.limit;
  }

  get accepting(): boolean {
    return this.bytes < this.limit && !this.#recentRefusal;
  }

  /** Whether the spools of all projects together, or their disk, have no room. */
  get isFullForAll(): boolean {
    const { used, total } = this.#quota.capacity;
    return used >= total || this.#recentRefusal?.isShare === false;
  }

  get #recentRefusal(): { isShare: boolean } | undefined {
    return this.#refusal && Date.now() - this.#refusal.at <= FULL_FOR_MS ? this.#refusal : undefined;
  }

  get halfFull(): boolean {
    return this.bytes > this.limit / 2;
  }

  /** The segment being written. */
  get current(): Segment | undefined {
    return this.#current?.segment;
  }

  /** Resolves once the payload is synced to disk. Payloads that come during one sync share the next. */
  async append(payload: Buffer): Promise<void> {
    const parts = frame(payload);
    const length = lengthOf(parts);
    this.#assertRoom(length);
    if ((this.#waiting?.bytes ?? 0) > MAX_UNWRITTEN_BYTES) throw new SpoolFullError("the disk is behind");
    this.#quota.add(length);
    this.#waiting ??= { frames: [], bytes: 0, written: this.#mutex(() => this.#writeWaiting()) };
    this.#waiting.frames.push(parts);
    this.#waiting.bytes += length;
    await this.#waiting.written;
  }

  /** Closes the segment being written, so that all that was appended so far is in `sealed`. */
  seal(only: (current: Segment) => boolean = () => true): Promise<void> {
    return this.#mutex(async () => {
      if (this.current && only(this.current)) await this.#closeCurrent();
    });
  }

  /** The payloads are slices of `buffer`, if the segment fits into it. */
  async read(segment: Segment, buffer: Buffer = Buffer.alloc(0)): Promise<SegmentContent> {
    // An operator may delete a segment to make room.
    const gone = (error: NodeJS.ErrnoException) => (error.code === "ENOENT" ? undefined : Promise.reject(error));
    const file = await open(join(this.#folder, segment.name)).catch(gone);
    return parseSegment(file ? await readAll(file, buffer).finally(() => file.close()) : Buffer.alloc(0));
  }

  async remove(segment: Segment): Promise<void> {
    await rm(join(this.#folder, segment.name), { force: true });
    const index = this.sealed.indexOf(segment);
    if (index === -1) return;
    this.sealed.splice(index, 1);
    this.#quota.add(-segment.bytes);
    this.#refusal = undefined;
  }

  /** Gives a sealed segment other payloads. After a crash, it has either all the old ones or all the new ones. */
  async replace(segment: Segment, payloads: Buffer[]): Promise<void> {
    const temporary = join(this.#folder, REPLACEMENT_NAME);
    try {
      const bytes = await writeSegment(temporary, payloads);
      await rename(temporary, join(this.#folder, segment.name));
      this.#quota.add(bytes - segment.bytes);
      segment.bytes = bytes;
      this.#refusal = undefined;
    } catch (error) {
      await rm(temporary, { force: true });
      throw error;
    }
  }

  /** Saves payloads outside the queue, as a segment that an operator can move back. Returns its path. */
  async setAside(segment: Segment, payloads: Buffer[]): Promise<string> {
    const folder = join(this.#folder, "refused");
    await mkdir(folder, { recursive: true });
    await writeSegment(join(folder, segment.name), payloads);
    await syncFolder(folder);
    return join(folder, segment.name);
  }

  #assertRoom(length: number): void {
    const { capacity, isWhole } = this.#quota;
    const hasRoom = capacity.used < capacity.total;
    // An empty spool takes a payload of any size, which could otherwise never get through.
    if (this.bytes === 0 ? hasRoom : this.bytes + length <= this.limit) return;
    const isShare = hasRoom && !isWhole;
    this.#refusal = { at: Date.now(), isShare };
    if (!isShare) throw new SpoolFullError("the spool is full");
    this.shareRefusals.requests++;
    this.shareRefusals.lastAt = Date.now();
    throw new SpoolFullError("the project's share of the spool is full");
  }

  async #writeWaiting(): Promise<void> {
    const parts = this.#waiting?.frames.flat() ?? [];
    const length = lengthOf(parts);
    this.#waiting = undefined;
    try {
      const { segment, file } = this.#current ?? (await this.#openNext());
      const { bytesWritten } = await file.writev(parts);
      if (bytesWritten < length) throw new Error("no space left on the device");
      await file.datasync();
      segment.bytes += length;
      this.#refusal = undefined;
      if (segment.bytes >= SEGMENT_BYTES) await this.#closeCurrent();
    } catch (error) {
      this.#quota.add(-length);
      // After a failed write or sync the file's tail is in doubt: cut it off and write no more there.
      const failed = this.#current;
      await failed?.file.truncate(failed.segment.bytes).catch(() => {});
      await this.#closeCurrent();
      // On a full disk, each try would otherwise leave an empty segment behind.
      if (failed && failed.segment.bytes <= SEGMENT_HEAD.length) await this.remove(failed.segment).catch(() => {});
      this.#refusal = { at: Date.now(), isShare: false };
      throw new SpoolFullError(`the spool cannot be written: ${(error as Error).message}`);
    }
  }

  async #openNext(): Promise<{ segment: Segment; file: FileHandle }> {
    // The name is a timestamp, so that segments from another folder can be moved in without a clash.
    this.#lastNumber = Math.max(this.#lastNumber + 1, Date.now() * 1000);
    const segment = { name: `${String(this.#lastNumber).padStart(17, "0")}.spool`, bytes: 0, openedAt: Date.now() };
    const current = { segment, file: await open(join(this.#folder, segment.name), "wx", 0o600) };
    this.#current = current;
    await current.file.writeFile(SEGMENT_HEAD);
    await syncFolder(this.#folder);
    segment.bytes = SEGMENT_HEAD.length;
    this.#quota.add(SEGMENT_HEAD.length);
    return current;
  }

  async #closeCurrent(): Promise<void> {
    const current = this.#current;
    if (!current) return;
    this.#current = undefined;
    this.sealed.push(current.segment);
    await current.file.close().catch(() => {});
  }
}

/** Writes and syncs a whole segment, and returns its size. */
async function writeSegment(path: string, payloads: Buffer[]): Promise<number> {
  const content = Buffer.concat([SEGMENT_HEAD, ...payloads.flatMap(frame)]);
  await writeFile(path, content, { mode: 0o600, flush: true });
  return content.length;
}

async function readAll(file: FileHandle, buffer: Buffer): Promise<Buffer> {
  if ((await file.stat()).size > buffer.length) return file.readFile();
  for (let length = 0; ; ) {
    const { bytesRead } = await file.read(buffer, length, buffer.length - length, length);
    if (bytesRead === 0) return buffer.subarray(0, length);
    length += bytesRead;
  }
}

/** A new file is durable only once its folder is synced. Windows neither needs nor allows that. */
async function syncFolder(path: string): Promise<void> {
  if (process.platform === "win32") return;
  const folder = await open(path);
  await folder.sync().finally(() => folder.close());
}
