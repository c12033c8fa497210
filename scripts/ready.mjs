// Installs and builds whatever is missing or stale, so that `npm start`, `test` and `pack` work on a fresh clone.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";

const SOURCES = ["src", "cli", "collector", "console", "dashboards", "sdk/src", "scripts"];

const changedAt = (path) => (existsSync(path) ? statSync(path).mtimeMs : 0);
const filesIn = (folder) => readdirSync(folder, { recursive: true }).map((name) => join(folder, name));

/** Shows npm's output only if it fails. Nothing goes to standard output, where `npm pack` prints its result. */
function npm(...args) {
  const { status, stdout, stderr, error } = spawnSync("npm", args, {
    encoding: "utf8",
    shell: process.platform === "win32",
  });
  if (status === 0) return;
  console.error(error ? `cannot run npm: ${error.message}` : stdout + stderr);
  process.exit(status ?? 2);
}

/** By versions, not by file times: a checkout touches the lock file, and a needless install takes minutes. */
function isInstalled() {
  const packagesIn = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, "utf8")).packages : {});
  const installed = packagesIn("node_modules/.package-lock.json");
  return Object.entries(packagesIn("package-lock.json")).every(
    ([path, { version, optional }]) =>
      path === "" || (installed[path] ? installed[path].version === version : optional),
  );
}

// An installed package has no sources: it came built.
if (existsSync("src")) {
  if (!isInstalled()) {
    console.error("Installing the dependencies, about 1 GB with the embedded ClickHouse. This can take minutes…");
    // The npm that runs this script hands its own flags down.
    npm("ci", "--include=dev", "--ignore-scripts", "--global=false", "--dry-run=false");
  }
  const inputs = ["package.json", "tsdown.config.ts", ...SOURCES.filter(existsSync).flatMap(filesIn)];
  const builtAt = Math.min(changedAt("dist/runlight.js"), changedAt("sdk/dist/register.js"));
  if (inputs.some((path) => changedAt(path) > builtAt)) {
    console.error("Building…");
    npm("run", "--silent", "build");
  }
}
