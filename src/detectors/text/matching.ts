import { hash } from "node:crypto";

/** One short line of a text, for a finding's message or evidence. */
export function excerpt(text: string, length = 160): string {
  const line = text
    .slice(0, length * 4)
    .replace(/\s+/g, " ")
    .trim();
  return line.length > length ? `${line.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…` : line;
}

/** A name from telemetry, as it stands in a message. */
export const quoted = (name: string): string => `\`${excerpt(name, 80) || "unnamed"}\``;

export function listed(names: readonly string[]): string {
  const shown = names.slice(0, 3).map(quoted).join(", ");
  return names.length > 3 ? `${shown} and ${names.length - 3} more` : shown;
}

/** The lower-case words of an identifier: `crm.getUser_by-id` gives crm, get, user, by, id. */
export function wordsOf(name: string): string[] {
  const spaced = name.slice(0, 200).replace(/(?<=[a-z])(?=[A-Z])/g, " ");
  return spaced.toLowerCase().match(/[a-z]+/g) ?? [];
}

/** A text as a map's key. V8 hashes a very long string by its length alone, which would make a map quadratic. */
export const keyOf = (text: string): string => (text.length > 16_000 ? hash("sha1", text, "base64") : text);

/** Matches any of the fragments as whole words, in any case. */
export const anyOf = (...fragments: string[]): RegExp => new RegExp(`\\b(?:${fragments.join("|")})\\b`, "i");

/** Text as the model reads it: escapes undone, and characters that hide words from people removed or decoded. */
export function plain(text: string): string {
  const bare = text.includes("\\") ? text.replace(/\\\n {0,20}\\?|\\{1,8}([nrt"'])/g, unescaped) : text;
  return bare.replace(/[\u200b-\u200d\u2060\ufeff\u00ad]|\udb40[\udc20-\udc7e]/g, (hidden) =>
    hidden.length === 2 ? String.fromCharCode(hidden.charCodeAt(1) - 0xdc00) : "",
  );
}

const unescaped = (_: string, letter = ""): string => (/[nrt]/.test(letter) ? " " : letter);
