/**
 * OpenTelemetry's packages are CommonJS. Bundled as ESM, they look for a global `require` to load Node's own modules and
 * crash without one, so one is lent while they load. This file is built apart so that it runs before them.
 */
import { createRequire } from "node:module";

const isLent = !("require" in globalThis) && Reflect.set(globalThis, "require", createRequire(process.execPath));

export function takeRequireBack(): void {
  if (isLent) Reflect.deleteProperty(globalThis, "require");
}
