/** Stored text comes from anywhere, so nothing reaches a reader with its control characters. */
export const UNSAFE = /[\p{Cc}\p{Cs}\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu;
const NAMED: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

export const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** The text on one line, with whatever could move the cursor or reorder it spelled out. */
export const printable = (text: string): string =>
  text.replace(UNSAFE, (character) => NAMED[character] ?? escaped(character));

/** For HTML and XML, between tags or in a quoted attribute. */
export const escapeMarkup = (text: string): string =>
  printable(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
