import { copyFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { run, scratch } from "./processes.mjs";

/** Runs `write-env` in a folder of its own, so that a developer's `.env` stays as it is. */
export async function newSecrets(folder = scratch()) {
  copyFileSync("deploy/compose/write-env", join(folder, "write-env"));
  await run(join(folder, "write-env"), []);
  return parseEnv(readFileSync(join(folder, ".env"), "utf8"));
}

/** The Compose file as Compose itself reads it. */
export async function composeModel(secrets, flags = []) {
  const file = join(scratch(), "env");
  writeFileSync(
    file,
    Object.entries(secrets)
      .map(([name, value]) => `${name}=${value}\n`)
      .join(""),
  );
  const args = ["--file", "deploy/compose/compose.yaml", "--env-file", file, ...flags, "config", "--format", "json"];
  return JSON.parse(await run("docker-compose", args));
}
