import type { Attributes } from "@opentelemetry/api";
import { isContent } from "../../../src/contract/content.ts";
import { MAX_KEY_LENGTH, MAX_RUN_ATTRIBUTES, MAX_VALUE_LENGTH } from "../../../src/contract/run-attributes.ts";
import { isSecretValue, MASKED_ATTRIBUTE, readAttributeKey } from "../../../src/contract/secret-attributes.ts";
import { redacted } from "../privacy/scrub.ts";
import { warn } from "../warn.ts";
import type { RunOptions } from "./run-options.ts";

/** Under these names, an attribute would change how the collector reads every step of the run. */
const RESERVED = /^(?:runlight|gen_ai|error|exception|llm|server|http\.response|http\.status_code)(?:\.|$)/;
const SCALAR_TYPES = ["string", "number", "boolean", "bigint"];

function mistakeIn(key: string, value: unknown): string | undefined {
  if (!SCALAR_TYPES.includes(typeof value)) return "its value is not a string, a number or a boolean";
  if (key === "" || key.includes("=")) return 'its key is empty or contains "="';
  if (key.length > MAX_KEY_LENGTH) return `its key is longer than ${MAX_KEY_LENGTH} characters`;
  if (String(value).length > MAX_VALUE_LENGTH) return `its value is longer than ${MAX_VALUE_LENGTH} characters`;
  if (RESERVED.test(key)) return "its key is reserved for the SDK's own attributes";
  return isContent(key) ? "its key is a name for prompts or other content" : undefined;
}

/** The values often come from a request, so a bad one is left out with a warning and never stops the run. */
export function sendableAttributes(given: RunOptions["attributes"]): Attributes {
  const entries = Object.entries(given ?? {}).flatMap(([key, value]) => {
    if (value === undefined || value === null) return [];
    const { safeKey, secrecy } = readAttributeKey(key);
    const mistake = mistakeIn(key, value);
    if (mistake) {
      const name = JSON.stringify(safeKey.slice(0, MAX_KEY_LENGTH));
      warn(`attribute: ${mistake}`, `run: the attribute ${name} was left out, because ${mistake}`);
      return [];
    }
    if (isSecretValue(secrecy, value)) return [[safeKey, MASKED_ATTRIBUTE]];
    return [[safeKey, typeof value === "number" || typeof value === "boolean" ? value : redacted(String(value))]];
  });
  if (entries.length > MAX_RUN_ATTRIBUTES)
    warn("attributes", `run: only the first ${MAX_RUN_ATTRIBUTES} attributes are sent`);
  return Object.fromEntries(entries.slice(0, MAX_RUN_ATTRIBUTES));
}
