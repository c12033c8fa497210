/**
 * Tool arguments and results are mostly JSON, often with more JSON inside a string. To be found, their text must be
 * stored as a person would read it.
 */

/** JSON in a string of JSON has depth 2. Each level doubles the backslashes, so real data stops well before this. */
const MAX_DEPTH = 5;

const ESCAPE = /\\(?:u[0-9a-fA-F]{4}|["\\/bfnrt])/g;
const UNICODE_ESCAPE = /\\{1,16}u([0-9a-fA-F]{4})/g;
const CONTROLS: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t" };

const fromHex = (digits: string): string => String.fromCharCode(Number.parseInt(digits, 16));

/** Decodes one level of escapes, and keeps a backslash that begins none. */
export const decodeEscapes = (text: string): string =>
  text.replace(ESCAPE, (found) =>
    found[1] === "u" ? fromHex(found.slice(2)) : (CONTROLS[found.charAt(1)] ?? found.charAt(1)),
  );

/**
 * Decodes the escapes in each JSON string, and then in the JSON inside that. Elsewhere it decodes only `\uXXXX`, so
 * that `C:\temp` stays as it is. The JSON may be cut off, or stand in the middle of a sentence.
 */
export function unescapeJson(text: string, depth = 1): string {
  let backslash = text.indexOf("\\");
  if (backslash < 0 || depth > MAX_DEPTH) return text;
  let result = "";
  let copied = 0;
  let open = text.indexOf('"');
  while (open >= 0 && backslash >= 0) {
    const close = closingQuote(text, open);
    if (backslash < open) backslash = text.indexOf("\\", open);
    if (backslash >= 0 && backslash < close && beginsJsonString(text, open)) {
      result += decodeUnicode(text.slice(copied, open + 1));
      result += unescapeJson(decodeString(text.slice(open + 1, close)), depth + 1);
      copied = close;
    }
    open = text.indexOf('"', close + 1);
  }
  return result + decodeUnicode(text.slice(copied));
}

const decodeUnicode = (text: string): string => text.replace(UNICODE_ESCAPE, (_, digits) => fromHex(digits));

/** A quotation in prose or code follows a word or a parenthesis, and its backslashes are meant as they stand. */
function beginsJsonString(text: string, quote: number): boolean {
  let before = quote - 1;
  while (before >= 0 && text.charAt(before) <= " ") before--;
  return before < 0 || "{[:,".includes(text.charAt(before));
}

/** JSON.parse is the faster way for a long string, but rejects one that was cut off or badly escaped. */
function decodeString(body: string): string {
  if (body.length < 64) return decodeEscapes(body);
  try {
    return JSON.parse(`"${body}"`);
  } catch {
    return decodeEscapes(body);
  }
}

/** The index of the quote that ends a string, or the text's length if there is none. */
function closingQuote(text: string, open: number): number {
  for (let at = text.indexOf('"', open + 1); at >= 0; at = text.indexOf('"', at + 1)) {
    let before = at;
    while (text[before - 1] === "\\") before--;
    if ((at - before) % 2 === 0) return at;
  }
  return text.length;
}
