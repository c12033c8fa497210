/** Control and text-direction characters. Stored text is untrusted, so these are escaped before it is shown. */
export const UNSAFE = /[\p{Cc}\p{Cs}\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu;
const NAMED: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

export const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Returns the text on one line, with escapes for the characters that could move the cursor or reorder the text. */
export const printable = (text: string): string =>
  text.replace(UNSAFE, (character) => NAMED[character] ?? escaped(character));

/** For HTML and XML, between tags or in a quoted attribute. */
export const escapeMarkup = (text: string): string =>
  printable(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
