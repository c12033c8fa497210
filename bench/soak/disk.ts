import { execFile, spawnSync } from "node:child_process";
import { appendFile, mkdir, rm, statfs } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

const FILLER_CHUNK = Buffer.alloc(4 * 2 ** 20);
const REFILL_MS = 50;

export class CannotMountError extends Error {}

/** A small file system in memory, which can be filled without harm to the machine. */
export class Disk {
  readonly #path: string;

  /** The disk is also unmounted when this process exits, before its folder is removed. */
  static async mount(path: string, megabytes: number): Promise<Disk> {
    await mkdir(path, { recursive: true });
    const disk = new Disk(path);
    process.prependListener("exit", disk.unmount);
    await promisify(execFile)("mount", ["-t", "tmpfs", "-o", `size=${megabytes}m`, "tmpfs", path]).catch((error) => {
      process.off("exit", disk.unmount);
      throw new CannotMountError(String(error.stderr || error.message).split("\n")[0]);
    });
    return disk;
  }

  private constructor(path: string) {
    this.#path = path;
  }

  /** Keeps the disk full for this long. Space that is freed meanwhile is soon taken too, so some writes fail midway. */
  async fillFor(ms: number): Promise<void> {
    const filler = join(this.#path, "filler");
    try {
      await this.#fill(filler);
      for (const end = Date.now() + ms; Date.now() < end; await sleep(REFILL_MS)) await this.#fill(filler);
    } finally {
      await rm(filler, { force: true });
    }
  }

  async freeBytes(): Promise<number> {
    const { bavail, bsize } = await statfs(this.#path);
    return bavail * bsize;
  }

  /** A lazy unmount succeeds even while a process that is being killed still has files open. */
  readonly unmount = (): void => {
    process.off("exit", this.unmount);
    spawnSync("umount", ["--lazy", this.#path]);
  };

  async #fill(filler: string): Promise<void> {
    try {
      while ((await this.freeBytes()) > 0) await appendFile(filler, FILLER_CHUNK);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ENOSPC") throw error;
    }
  }
}
