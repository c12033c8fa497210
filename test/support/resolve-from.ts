import { readFileSync } from "node:fs";
import { join } from "node:path";

/** A Vite plugin. Tests that import a package that is installed in `folder` get that copy, and not the project's. */
export function resolveFrom(folder) {
  const manifest = join(folder, "package.json");
  const names = Object.keys(JSON.parse(readFileSync(manifest, "utf8")).dependencies);
  return {
    name: "resolve-from",
    enforce: "pre" as const,
    resolveId(id, importer) {
      const isInstalled = names.some((name) => id === name || id.startsWith(`${name}/`));
      return isInstalled && importer?.includes("/test/") ? this.resolve(id, manifest) : undefined;
    },
  };
}
