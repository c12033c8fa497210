/** Shows that Biome's configuration enforces the import table of `docs/architecture.md`. */
import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { scratch } from "../support/collector.ts";

/** The importing folder, `import` or `import type`, and the imported folder. */
const ALLOWED = [
  "cli/commands import collector",
  "cli/replay import sdk/src",
  "console/run type collector/api/schemas",
  "console/run type dashboards",
  "console/run import src/input",
  "collector/api import dashboards",
  "collector/writer import collector/spool",
  "collector/writer import src/store",
  "dashboards/sql type src/runs",
  "dashboards/sql import src/sql",
  "sdk/src/export import src/contract",
  "src/reports import src/store",
  "src/store import src/runs",
];
const FORBIDDEN = [
  "cli/commands type console",
  "console/run import collector/api/schemas",
  "console/run type collector/api",
  "console/run import dashboards",
  "console/run type src/reports",
  "console/run type src/store",
  "collector type cli",
  "collector/api type sdk/src",
  "collector/writer type collector/analysis",
  "collector/spool type collector/ingest",
  "dashboards/sql import src/runs",
  "dashboards type collector",
  "sdk/src/export type src/runs",
  "src/contract type src/runs",
  "src/runs type src/store",
  "src/detectors/context type src/reports",
  "src/store type src/reports",
  "src/reports type dashboards",
];

let rejected;
beforeAll(() => {
  const root = scratch();
  const write = (path, text) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  };
  for (const name of ["biome.json", ".biome", ".gitignore"]) cpSync(name, join(root, name), { recursive: true });
  const cases = new Map([["src/runs/cycle-a.ts", "a cycle of types"]]);
  for (const [index, each] of [...ALLOWED, ...FORBIDDEN].entries()) {
    const [from, kind, to] = each.split(" ");
    const keyword = kind === "type" ? "import type" : "import";
    cases.set(`${from}/${index}.ts`, each);
    write(`${from}/${index}.ts`, `${keyword} { X } from "${relative(from, to)}/x.ts";\nexport type Y = X;\n`);
  }
  write("src/runs/cycle-a.ts", 'import type { B } from "./cycle-b.ts";\nexport type A = B[];\n');
  write("src/runs/cycle-b.ts", 'import type { A } from "./cycle-a.ts";\nexport type B = { a: A };\n');

  const biome = resolve("node_modules/@biomejs/biome/bin/biome");
  const flags = ["--reporter=github", "--diagnostic-level=error", "--max-diagnostics=none"];
  const { stdout } = spawnSync(process.execPath, [biome, "lint", ...flags], { cwd: root, encoding: "utf8" });
  rejected = [...cases].flatMap(([path, each]) => (stdout.includes(`${path},`) ? each : []));
});

it("rejects each import that points up the table, a cycle of types, and nothing else", () =>
  expect(rejected).toEqual(["a cycle of types", ...FORBIDDEN]));
