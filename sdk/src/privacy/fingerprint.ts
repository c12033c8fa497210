import { createHmac, randomBytes } from "node:crypto";
import { FINGERPRINT_PREFIX } from "../../../src/contract/attributes.ts";

let key: string | Buffer | undefined;

/**
 * Replaces a value when content is off: equal values get equal fingerprints. The HMAC key never leaves the process, so
 * a reader of the spans cannot test guesses.
 */
export function fingerprint(value: unknown): string {
  key ??= process.env.RUNLIGHT_FINGERPRINT_KEY || randomBytes(32);
  const prefix = FINGERPRINT_PREFIX[typeof key === "string" ? "shared" : "local"];
  return `${prefix}${createHmac("sha256", key).update(canonical(value)).digest("hex").slice(0, 16)}`;
}

/** The same text for the same value, whether it comes as JSON text or parsed, in any order of keys. */
export function canonical(value: unknown): string {
  if (typeof value !== "string") return JSON.stringify(value, sortKeys) ?? "";
  if (!/^\s*[[{]/.test(value)) return value;
  try {
    return JSON.stringify(JSON.parse(value), sortKeys);
  } catch {
    return value;
  }
}

function sortKeys(_: string, value: unknown): unknown {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
