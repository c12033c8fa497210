import { createHash } from "node:crypto";
import type { Text } from "../otlp/attributes.ts";

/** Shorter runs of base64 are left alone. */
export const MIN_BLOB = 4096;
const STRIDE = MIN_BLOB / 2;
const PROBE = 64;

const BASE64 = new Uint8Array(128);
for (const byte of Buffer.from("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=_-")) BASE64[byte] = 1;
const isBase64 = (text: Text, at: number): boolean =>
  BASE64[typeof text === "string" ? text.charCodeAt(at) : (text[at] as number)] === 1;

const DATA_URI = /data:([\w.+-]+\/[\w.+-]+)?(?:;[\w=.-]+)*;base64,$/;
/** The first base64 characters of common file types. */
const SIGNATURES = { iVBOR: "image/png", "/9j/": "image/jpeg", R0lGOD: "image/gif", JVBER: "application/pdf" };

/**
 * The first position at or after `from` that may be inside a blob, or -1. Only every `STRIDE` bytes are probed, which
 * is enough because a blob is at least twice that long.
 */
export function probeForBlob(text: Text, from = 0): number {
  for (let at = from; at + PROBE <= text.length; at += STRIDE) {
    let end = at;
    while (end < at + PROBE && isBase64(text, end)) end++;
    if (end === at + PROBE) return at;
  }
  return -1;
}

/** Replaces each inline image, sound or file with its type, size and hash. */
export function replaceBlobs(text: string): string {
  let result = "";
  let copied = 0;
  for (let at = probeForBlob(text), end = 0; at !== -1; at = probeForBlob(text, end)) {
    let start = at;
    while (start > copied && isBase64(text, start - 1)) start--;
    for (end = at; isBase64(text, end); ) end++;
    // The letters of a JSON escape belong to the text before.
    if (text[start - 1] === "\\") start += text[start] === "u" ? 5 : 1;

    const data = text.slice(start, end);
    const uri = DATA_URI.exec(text.slice(Math.max(copied, start - 120), start));
    if (data.length < MIN_BLOB || !(uri || looksEncoded(data))) continue;
    const bytes = Buffer.from(data, "base64");
    const type = uri?.[1] ?? Object.entries(SIGNATURES).find(([signature]) => data.startsWith(signature))?.[1];
    const hash = createHash("sha256").update(bytes).digest("hex").slice(0, 16);
    result += text.slice(copied, start - (uri?.[0].length ?? 0));
    result += `[blob: ${type ?? "unknown type"}, ${bytes.length} bytes, sha256 ${hash}]`;
    copied = end;
  }
  return result + text.slice(copied);
}

/** Base64 has lower case, upper case and digits. A gene sequence or a line of dashes does not have all three. */
const looksEncoded = (data: string): boolean => /[a-z]/.test(data) && /[A-Z]/.test(data) && /\d/.test(data);
