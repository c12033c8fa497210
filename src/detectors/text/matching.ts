import { hash } from "node:crypto";

/** The lower-case words of an identifier: `crm.getUser_by-id` gives crm, get, user, by, id. */
export function wordsOfName(name: string): string[] {
  const spaced = name.slice(0, 200).replace(/(?<=[a-z])(?=[A-Z])/g, " ");
  return spaced.toLowerCase().match(/[a-z]+/g) ?? [];
}

export const wordsOfText = (text: string): string[] => text.toLowerCase().match(/[a-z]+/g) ?? [];

/**
 * Turns a text into a key for a `Map`. V8 hashes a very long string by its length alone, so many such keys would make
 * the map's time quadratic.
 */
export const mapKey = (text: string): string => (text.length > 16_000 ? hash("sha1", text, "base64") : text);

/** Matches any of the fragments as whole words, in any case. */
export const anyOf = (...fragments: string[]): RegExp => new RegExp(`\\b(?:${fragments.join("|")})\\b`, "i");

/**
 * Returns a text as a model would read it. Escape sequences are undone, zero-width characters are removed, and Unicode
 * tag characters, which people cannot see, are decoded to ASCII.
 */
export function decodeText(text: string): string {
  const bare = text.includes("\\") ? text.replace(/\\\n {0,20}\\?|\\{1,8}([nrt"'])/g, unescaped) : text;
  return bare.replace(/[\u200b-\u200d\u2060\ufeff\u00ad]|\udb40[\udc20-\udc7e]/g, (hidden) =>
    hidden.length === 2 ? String.fromCharCode(hidden.charCodeAt(1) - 0xdc00) : "",
  );
}

const unescaped = (_: string, letter = ""): string => (/[nrt]/.test(letter) ? " " : letter);
