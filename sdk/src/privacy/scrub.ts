/** What is done to every text that leaves the process while content is on. */
import { maskSecrets } from "../../../src/contract/masking.ts";
import { positiveNumberFromEnv, settings } from "../settings.ts";
import { warn } from "../warn.ts";

/** A span must fit into one request, with room for a second large attribute. */
const MAX_LENGTH = 2_000_000;
const DATA_URL = /;base64,[A-Za-z0-9+/=]{256,}/g;

let maxLength: number | undefined;

export function lengthLimit(): number {
  maxLength ??=
    positiveNumberFromEnv("OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT", "OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT") ?? MAX_LENGTH;
  return maxLength;
}

export const omitted = (bytes: number): string => `[${bytes} bytes omitted]`;

/** Masks credentials and drops inline files. JSON stays JSON unless it is over the length limit. */
export function scrub(text: string): string {
  const slim = text.includes(";base64,")
    ? text.replace(DATA_URL, (data) => `;base64,${omitted(Buffer.byteLength(data.slice(8), "base64"))}`)
    : text;
  return maskSecrets(slim).slice(0, lengthLimit());
}

/** Applies the application's `redact` hook. A hook that fails must not let the text through. */
export function redacted(text: string): string {
  const { redact } = settings();
  if (!redact || text === "") return text;
  try {
    const result = redact(text);
    if (typeof result === "string") return result;
  } catch {}
  warn("redact", "the redact hook threw or did not return a string, so the text was left out");
  return "[redacted]";
}

export const redactStrings = (_: string, value: unknown): unknown =>
  typeof value === "string" ? redacted(value) : value;

/** For text that may be JSON: the hook sees each string in it, and cannot break its structure. */
export function redactedDeep(text: string): string {
  if (!settings().redact || !/^\s*[[{]/.test(text)) return redacted(text);
  try {
    return JSON.stringify(JSON.parse(text), redactStrings);
  } catch {
    return redacted(text);
  }
}
