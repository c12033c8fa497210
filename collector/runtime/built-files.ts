import { createRequire } from "node:module";
import { dirname, join } from "node:path";

/** The package resolves its own name, which works from the source and from the bundle alike. */
const ROOT = dirname(createRequire(import.meta.url).resolve("runlight/package.json"));

/** The path of a file in `dist/`. */
export const builtFile = (name: string): string => join(ROOT, "dist", name);
