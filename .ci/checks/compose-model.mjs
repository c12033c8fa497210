import { appendFileSync, copyFileSync, cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { run, scratch } from "./processes.mjs";

const COMPOSE_FILES = ["add-project", "project-users.xml", "runlight.yaml"];

/** Runs `write-env` in a folder of its own, so that a developer's `.env` stays as it is. */
export async function newSecrets(folder = scratch()) {
  copyFileSync("deploy/compose/write-env", join(folder, "write-env"));
  await run(join(folder, "write-env"), []);
  return parseEnv(readFileSync(join(folder, ".env"), "utf8"));
}

/** Runs `add-project` on a copy of the folder, as its config file says to. Returns what Compose makes of that copy. */
export async function modelWithProject(secrets, name) {
  const deploy = scratch();
  for (const path of ["clickhouse", ...COMPOSE_FILES.map((file) => `compose/${file}`)])
    cpSync(join("deploy", path), join(deploy, path), { recursive: true });
  const folder = join(deploy, "compose");
  appendFileSync(join(folder, "runlight.yaml"), await run(join(folder, "add-project"), [name]));
  return { folder, ...(await composeModel(secrets, ["--project-directory", folder])) };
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
