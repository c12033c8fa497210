import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { cleanEnv, scratch } from "../../support/collector.ts";

export const ROOT = fileURLToPath(new URL("../../..", import.meta.url));

/** A folder in which the built SDK is installed, with these of the project's packages or those at given paths. */
export function installation(packages = ["@opentelemetry"], elsewhere = {}) {
  const folder = scratch();
  const own = packages.map((name) => [name, join(ROOT, "node_modules", name)]);
  for (const [name, target] of [...own, ["@runlight/sdk", join(ROOT, "sdk")], ...Object.entries(elsewhere)]) {
    mkdirSync(dirname(join(folder, "node_modules", name)), { recursive: true });
    symlinkSync(target, join(folder, "node_modules", name));
  }
  return folder;
}

/** A model call with nothing but `fetch`, which keeps a test's application quick to start. */
export const ASK = `
const post = (content, more) => fetch(process.env.PROVIDER + "/v1/chat/completions", {
  method: "POST",
  body: JSON.stringify({ model: "gpt-4o", messages: [{ role: "user", content }], ...more }),
});
const ask = async (...request) => (await post(...request)).json();
`;

export function start(command, args, { cwd, env }) {
  const child = spawn(command, args, { cwd, env: { ...cleanEnv(), ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].on("data", (chunk) => (output[name] += chunk));
  const ended = once(child, "close").then(([code, signal]) => ({
    code,
    signal,
    ...output,
    stdout: output.stdout.trim(),
  }));
  return { child, ended };
}

/** Runs a file of an installation to its end, with `service` as its name, and adds the rows that were stored for it. */
export async function runApp(rig, { folder, service, file = `${service}.mjs`, source, node, args = [], env, close }) {
  if (source) writeFileSync(join(folder, file), source);
  const variables = { PROVIDER: rig.provider.url, RUNLIGHT_URL: rig.relay.url, OTEL_SERVICE_NAME: service, ...env };
  const work = () => start(node ?? process.execPath, [...args, file], { cwd: folder, env: variables }).ended;
  return rig.capture(work, { service, close });
}

/** The path that `.ci/install-sdk-tools` puts in a variable. Without it a test is skipped, but never in CI. */
export function tool(variable, skip) {
  const path = process.env[variable];
  if (path && existsSync(path)) return path;
  const message = `${variable} is not set: run eval "$(.ci/install-sdk-tools)"`;
  if (process.env.CI === "true") throw new Error(message);
  return skip(message);
}
