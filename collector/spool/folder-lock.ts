import { mkdir, readFile, rm, stat, utimes, writeFile } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { errorMessage, UserError } from "../../src/input/errors.ts";

const HEARTBEAT_MS = 1000;
const STALE_MS = 6000;
const TIMEOUT_MS = 8000;

/**
 * Keeps a second collector out of a data folder, and returns the function that releases the lock. A dead holder on the
 * same host is detected at once by its process id, and any other by its missing heartbeat.
 */
export async function lockFolder(folder: string): Promise<() => Promise<void>> {
  const file = join(folder, "lock");
  const mine = `${process.pid} ${hostname()}`;
  for (const deadline = Date.now() + TIMEOUT_MS; !(await create(folder, file, mine)); await sleep(100)) {
    const holder = await readFile(file, "utf8").catch(() => "");
    if (await isStale(file, holder)) await rm(file, { force: true });
    else if (Date.now() > deadline) {
      throw new UserError(
        `${folder} is in use by another collector (process ${holder.split(" ")[0]}): stop it, or choose another folder with --data`,
      );
    }
  }
  const heartbeat = setInterval(() => utimes(file, new Date(), new Date()).catch(() => {}), HEARTBEAT_MS).unref();
  return async () => {
    clearInterval(heartbeat);
    await rm(file, { force: true });
  };
}

async function create(folder: string, file: string, content: string): Promise<boolean> {
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    return await writeFile(file, content, { flag: "wx" }).then(
      () => true,
      (error: NodeJS.ErrnoException) => (error.code === "EEXIST" ? false : Promise.reject(error)),
    );
  } catch (error) {
    throw new UserError(`cannot write to the data folder (${errorMessage(error)}): choose another with --data`);
  }
}

async function isStale(file: string, holder: string): Promise<boolean> {
  const [pid, host] = holder.split(" ");
  if (host === hostname() && !isRunning(Number(pid))) return true;
  const beat = await stat(file).catch(() => undefined);
  return beat !== undefined && Date.now() - beat.mtimeMs > STALE_MS;
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}
