import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { atMost, type Figure, figure, ratios } from "../measure/figures.ts";
import { cleanEnvironment, scratchFolder } from "../measure/processes.ts";
import { execute, install, orSkip } from "../systems/install.ts";
import type { Bench, Part } from "./part.ts";

const SDK_FOLDER = fileURLToPath(new URL("../../sdk", import.meta.url));
const [OURS, THEIRS] = ["@runlight/sdk/register", "@opentelemetry/sdk-node"];
const LOADERS = { import: "module", require: "commonjs" };
const WITHIN = atMost(1.2);

export const sdkWeight: Part = {
  name: "sdk-weight",
  title: `The SDK: import time and installed size, against ${THEIRS} alone`,
  async measure(bench) {
    const scratch = scratchFolder();
    return (await orSkip(compare(bench, scratch.path), bench.note).finally(scratch.remove)) ?? [];
  },
};

/** Installs both as a user would, each in an empty project. */
async function compare({ flags, versions }: Bench, scratch: string): Promise<Figure[]> {
  const project = (folder: string, id: string) =>
    install(scratch, {
      folder,
      files: { "package.json": "{}" },
      commands: [["npm", "install", "--ignore-scripts", "--prefer-offline", "--no-audit", id]],
    });
  const packed = await execute("npm", ["pack", "--silent", "--ignore-scripts", SDK_FOLDER], { cwd: scratch });
  const ours = await project("runlight", join(scratch, packed.stdout.trim()));
  const { version } = JSON.parse(readFileSync(join(ours, "node_modules", THEIRS, "package.json"), "utf8"));
  const theirs = await project("sdk-node", `${THEIRS}@${version}`);
  versions[THEIRS] = version;

  const pair = (what: string, unit: string, above: number[], below: number[]) => [
    figure(`${what}: Runlight`, unit, above),
    figure(`${what}: sdk-node`, unit, below),
    figure(`${what}: Runlight / sdk-node`, "times", ratios(above, below), WITHIN),
  ];
  const figures = pair("installed size", "MB", [megabytesIn(ours)], [megabytesIn(theirs)]);
  for (const loader of ["import", "require"] as const) {
    const [above, below]: [number[], number[]] = [[], []];
    for (let round = 0; round < flags.rounds * 3; round++) {
      above.push(await loadingMs(ours, loader, OURS));
      below.push(await loadingMs(theirs, loader, THEIRS));
    }
    figures.push(...pair(loader, "ms", above, below));
  }
  return figures;
}

function megabytesIn(project: string): number {
  const folder = join(project, "node_modules");
  const entries = readdirSync(folder, { recursive: true, encoding: "utf8" }).map((name) =>
    lstatSync(join(folder, name)),
  );
  return entries.reduce((sum, entry) => sum + (entry.isFile() ? entry.size : 0), 0) / 1e6;
}

/** In a new process, without Node's own start. */
async function loadingMs(cwd: string, loader: keyof typeof LOADERS, id: string): Promise<number> {
  const load = `${loader === "import" ? "await " : ""}${loader}("${id}")`;
  const script = `const began = performance.now(); ${load}; console.log(String(performance.now() - began))`;
  const words = [`--input-type=${LOADERS[loader]}`, "--eval", script];
  return Number((await execute(process.execPath, words, { cwd, env: cleanEnvironment() })).stdout);
}
