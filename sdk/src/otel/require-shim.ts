/**
 * OpenTelemetry's packages are CommonJS. In an ESM bundle they look for a global `require` to load Node's own modules,
 * and crash without one. This file defines one while they load. It is a separate build entry, so that it runs first.
 */
import { createRequire } from "node:module";

const isShimmed = !("require" in globalThis) && Reflect.set(globalThis, "require", createRequire(process.execPath));

export function removeRequireShim(): void {
  if (isShimmed) Reflect.deleteProperty(globalThis, "require");
}
