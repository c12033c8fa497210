/** Finds the first place where two JSON values differ. */
import { maskSecrets } from "../../../src/contract/masking.ts";

export interface Mismatch {
  path: string;
  expected: string;
  actual: string;
}

type SameText = (recorded: string, actual: string) => boolean;

const WHOLE_MASK = /^\[masked:\w+\]$/;
const SHOWN = { before: 60, length: 300 };

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;

export function firstMismatch(recorded: unknown, given: unknown, sameText: SameText, path = ""): Mismatch | undefined {
  if (recorded === given) return undefined;
  if (typeof recorded === "string" && typeof given === "string" && sameText(recorded, given)) return undefined;
  // A password that is a number was recorded as a mask, which is a string.
  if (typeof given === "number" && typeof recorded === "string" && WHOLE_MASK.test(recorded)) return undefined;
  const [expected, actual] = [parseIfJson(recorded), parseIfJson(given)];
  if (!isObject(expected) || !isObject(actual) || Array.isArray(expected) !== Array.isArray(actual)) {
    return { path, ...excerpts(recorded, given) };
  }
  for (const key of new Set([...Object.keys(expected), ...Object.keys(actual)])) {
    const place = Array.isArray(expected) ? `${path}[${key}]` : [path, key].filter(Boolean).join(".");
    const mismatch = firstMismatch(expected[key], actual[key], sameText, place);
    if (mismatch) return mismatch;
  }
  return undefined;
}

/**
 * Tool arguments and results are often JSON in a string. Parsing them makes spacing and the order of keys irrelevant.
 */
export function parseIfJson(value: unknown): unknown {
  if (typeof value !== "string" || !/^\s*[[{]/.test(value)) return value;
  try {
    return JSON.parse(value);
  } catch {
    return value;
  }
}

const show = (value: unknown): string => maskSecrets(JSON.stringify(value) ?? "nothing");

function excerpt(text: string, from = 0): string {
  const to = from + SHOWN.length;
  return `${from > 0 ? "…" : ""}${text.slice(from, to).toWellFormed()}${to < text.length ? "…" : ""}`;
}

export const brief = (value: unknown): string => excerpt(show(value));

/** Returns excerpts of both values that include the first character at which they differ. */
function excerpts(recorded: unknown, given: unknown): Omit<Mismatch, "path"> {
  const [expected, actual] = [show(recorded), show(given)];
  let shared = 0;
  while (shared < expected.length && expected[shared] === actual[shared]) shared++;
  const from = shared > SHOWN.length - SHOWN.before ? shared - SHOWN.before : 0;
  return { expected: excerpt(expected, from), actual: excerpt(actual, from) };
}
