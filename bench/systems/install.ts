import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

export interface Installation {
  /** Names the version, so that a new one is installed anew. */
  folder: string;
  files?: Record<string, string>;
  commands: [program: string, ...words: string[]][];
}

export const DEFAULT_CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), ".cache"), "runlight-bench");

export const execute = promisify(execFile);

/** A peer cannot be had on this machine, and the benchmark goes on without it. */
class UnavailablePeerError extends Error {}

export function orSkip<Result>(task: Promise<Result>, note: (text: string) => void): Promise<Result | undefined> {
  return task.catch((error) => {
    if (!(error instanceof UnavailablePeerError)) throw error;
    note(`skipped: ${error.message}`);
    return undefined;
  });
}

/** Installs a peer outside the repository, once, and returns its folder. */
export async function install(cache: string, { folder, files = {}, commands }: Installation): Promise<string> {
  const cwd = join(cache, folder);
  const marker = join(cwd, "installed");
  if (existsSync(marker)) return cwd;

  console.error(`Installing ${cwd}, which can take some minutes`);
  await mkdir(cwd, { recursive: true });
  for (const [name, text] of Object.entries(files)) await writeFile(join(cwd, name), text);
  for (const [program, ...words] of commands) {
    await execute(program, words, { cwd, maxBuffer: 2 ** 26 }).catch((error) => {
      const cause = error.code === "ENOENT" ? "is not installed" : `failed: ${error.stderr?.trim().slice(-300)}`;
      throw new UnavailablePeerError(`${folder} cannot be had: ${program} ${cause}`);
    });
  }
  await writeFile(marker, "");
  return cwd;
}
