/**
 * Compares a text with its recording. It allows for redacted parts, and for ids and timestamps that are new in every
 * run.
 */
import type { Step } from "./recording.ts";

const GENERATED_ID = new RegExp(
  [
    "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    String.raw`(?<![0-9a-z])(?=\d{0,63}[a-f])[0-9a-f]{16,64}(?![0-9a-z])`,
    String.raw`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?`,
  ].join("|"),
  "gi",
);
const PLACEHOLDER = /(\[masked:\w+\]|\[blob: [^\]]{1,200}\]|\[\d+ bytes omitted\])/;
const ONE_WORD = /^\[masked:(?:key|token|password|email)\]$/;

const generatedIdsIn = (value: unknown): string[] => JSON.stringify(value)?.match(GENERATED_ID) ?? [];

export function createTextMatcher(steps: Step[]): (recorded: string, actual: string) => boolean {
  // An id that came from the model or a tool is replayed unchanged, so only ids that the agent generated may differ.
  const known = new Set<string>();
  const own = new Set<string>();
  for (const step of steps) {
    for (const id of generatedIdsIn(step.input)) if (!known.has(id)) own.add(id);
    for (const id of generatedIdsIn(step)) known.add(id);
  }

  return (recorded, actual) =>
    recorded === actual ||
    matchesWithPlaceholders(recorded, actual) ||
    matchesWithPlaceholders(
      recorded.replace(GENERATED_ID, (id) => (own.has(id) && !actual.includes(id) ? "\0" : id)),
      actual.replace(GENERATED_ID, (id) => (known.has(id) ? id : "\0")),
    );
}

/** Each placeholder in the recorded text matches one or more characters. */
function matchesWithPlaceholders(recorded: string, actual: string): boolean {
  const [first = "", ...rest] = recorded.split(PLACEHOLDER);
  if (!actual.startsWith(first)) return false;
  let at = first.length;
  for (let i = 0; i < rest.length; i += 2) {
    const [mask = "", literal = ""] = rest.slice(i, i + 2);
    const found = i + 2 === rest.length ? actual.length - literal.length : actual.indexOf(literal, at + 1);
    if (found <= at || !actual.startsWith(literal, found)) return false;
    if (ONE_WORD.test(mask) && /\s/.test(actual.slice(at, found))) return false;
    at = found + literal.length;
  }
  return at === actual.length;
}
