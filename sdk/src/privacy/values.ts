/** Turns the application's own values, such as a tool's arguments, into what may be sent. */
import { settings } from "../settings.ts";
import { fingerprint } from "./fingerprint.ts";
import { omitted, redactedDeep, scrub } from "./scrub.ts";

const BASE64 = /^[A-Za-z0-9+/]+={0,2}$/;
const MIN_BLOB_LENGTH = 4096;

export function sanitizeValue(value: unknown): string | undefined {
  const text = textOf(value);
  if (!text) return text;
  return settings().content ? scrub(redactedDeep(text)) : fingerprint(text);
}

/** JSON for any value, including those that `JSON.stringify` refuses or would blow up. */
export function textOf(value: unknown): string | undefined {
  if (typeof value === "string") return isBlob(value) ? omitted(Buffer.byteLength(value, "base64")) : value;
  const ancestors: unknown[] = [];
  return JSON.stringify(value, function (this: Record<string, unknown>, key, item: unknown) {
    const original = this[key];
    if (ArrayBuffer.isView(original) || original instanceof ArrayBuffer) return omitted(original.byteLength);
    if (typeof item === "string") return textOf(item);
    if (typeof item === "bigint") return String(item);
    if (typeof item !== "object" || item === null) return item;

    ancestors.length = ancestors.lastIndexOf(this) + 1;
    if (ancestors.includes(item)) return "[circular]";
    const plain = plainOf(item);
    ancestors.push(item, plain);
    return plain;
  });
}

function plainOf(item: object): object {
  if (item instanceof Map) return Object.fromEntries(item);
  if (item instanceof Set) return [...item];
  return item instanceof Error ? { error: item.message } : item;
}

/** The mix of cases and digits tells encoded bytes from a long run of one letter, or a genome. */
const isBlob = (text: string): boolean =>
  text.length >= MIN_BLOB_LENGTH && BASE64.test(text) && /[a-z]/.test(text) && /[A-Z]/.test(text) && /\d/.test(text);
