/**
 * Turns an error's text into a template, by taking out what varies.
 *
 *     templateOf("Error: order A-1093 not found") // "order <id> not found"
 */
import { errorLine, SOUNDS_LIKE_ERROR } from "./error-line.ts";
import { PLACEHOLDERS, VARIABLE_PATTERNS } from "./variable-patterns.ts";

const MAX_TEMPLATE_LENGTH = 160;
const CONTEXT_LENGTH = 24;
const MAX_ECHOES = 20;
const PLACEHOLDER = `<(?:${PLACEHOLDERS.join("|")})>`;
const ANY_PLACEHOLDER = new RegExp(PLACEHOLDER, "g");
const PLACEHOLDER_LIST = new RegExp(`(${PLACEHOLDER})(?:(?:,? (?:and|or) |, ?)${PLACEHOLDER})+`, "g");
const ONLY_PLACEHOLDERS = new RegExp(String.raw`^(?:${PLACEHOLDER}|[\s\p{P}])*$`, "u");
/** An error names most things by a number, and a person reads that as an id. */
const NUMERIC_ID = /\b(id|order|item|row|user|account|customer|ticket|invoice|transaction|record|entry) <number>/gi;
/** An argument with one of these values is more likely to coincide with an error's own wording than to be quoted by it. */
const COMMON_WORD =
  /^(?:the|and|for|not|all|any|none|null|true|false|new|old|from|with|user|file|name|email|date|time|type|list|text|path|data|value|field|status|order|item|event|task|create|update|delete|read|write|view|open|closed|pending|found|directory|amount|payment|number|string|id)s?$/i;

/** `given` are the texts in the failed call's arguments. An error often repeats one without quotes. */
export function templateOf(text: string, given: readonly string[] = []): string {
  const multiline = given.filter((value) => value.includes("\n"));
  const line = errorLine(multiline.reduce(withoutEcho, text));
  // What has a shape keeps its own placeholder, so only the values that no pattern covers whole are looked for.
  const echoes = given.filter((value) => line.includes(value) && isDistinctive(value));
  const template = parameterize(echoes.slice(0, MAX_ECHOES).reduce(withoutEcho, line));
  return ONLY_PLACEHOLDERS.test(template) ? "" : shortened(template);
}

export function parameterize(line: string): string {
  let text = line;
  for (const { name, pattern, keep } of VARIABLE_PATTERNS) {
    text = text.replace(pattern, (match: string, at: number, whole: string) => {
      const [before, end] = [whole.slice(Math.max(0, at - CONTEXT_LENGTH), at), at + match.length];
      return keep?.(match, before, whole.slice(end, end + CONTEXT_LENGTH)) ? match : `<${name}>`;
    });
  }
  return text.replace(PLACEHOLDER_LIST, "$1").replace(NUMERIC_ID, "$1 <id>");
}

/**
 * What two templates must share to be one problem. It leaves out letter case, punctuation, plurals and the kinds of the
 * placeholders, because one place in a message can hold `7` today and `a7` or `'seven'` tomorrow.
 */
export function templateKey(template: string): string {
  const words = template
    .replace(ANY_PLACEHOLDER, " ")
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}_]+/gu);
  return (words ?? []).map((word) => (word.length > 3 ? word.replace(/s$/, "") : word)).join(" ");
}

function isDistinctive(value: string): boolean {
  if (value.length < 2 || COMMON_WORD.test(value) || ONLY_PLACEHOLDERS.test(parameterize(value))) return false;
  return !(value.length < 40 && SOUNDS_LIKE_ERROR.test(value) && !/[\d_/.]/.test(value));
}

function withoutEcho(text: string, value: string): string {
  const parts = text.split(value);
  return parts.reduce((joined, part, index) => {
    const previous = parts[index - 1] ?? "";
    const isInWord = /[\w<./-]$/.test(previous) || /^(?:[\w>/-]|\.\w)/.test(part);
    // A line that begins `grep: ` names its program, even if that was the argument.
    const isPrefix = index === 1 && previous === "" && part.startsWith(":");
    return joined + (isInWord || isPrefix ? value : "<value>") + part;
  });
}

function shortened(template: string): string {
  if (template.length <= MAX_TEMPLATE_LENGTH) return template;
  const space = template.lastIndexOf(" ", MAX_TEMPLATE_LENGTH);
  return `${template.slice(0, space > MAX_TEMPLATE_LENGTH / 2 ? space : MAX_TEMPLATE_LENGTH).toWellFormed()}…`;
}
