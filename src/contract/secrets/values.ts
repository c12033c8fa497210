/** Reads the value after a name or a flag, and finds where it ends. */
import { Reader } from "./escapes.ts";
import { MASK_START, matchAt, type Secret, secret } from "./rule.ts";

export interface Value {
  start: number;
  end: number;
  /** The value without its escapes. Of a long value, only the start. */
  text: string;
  /** The opening quote as it is written, or `""`. */
  quote: string;
  /** The character that ended the value. */
  endedBy: string;
  /** The position after that character. */
  after: number;
}

export interface Syntax {
  /** The characters that end a value without quotes, beside control characters and quotes. */
  delimiters: string;
  isPercentEncoded?: boolean;
}

/**
 * A value is judged by its start, and read to its end only if it is a secret. The limit on separators keeps a text such
 * as `key=key=key=…` from being read once for each name in it.
 */
const [JUDGED_LENGTH, JUDGED_SEPARATORS] = [200, 2];
const PLAIN_RUN = /[\w+/-]{2,64}/y;
const NEXT_PARAMETER = /[ ]?[A-Za-z_][\w. -]{0,30}(?:=|%3[dD])/y;
/** The middle of a Markdown link, or a closing tag. */
const MARKUP = /\]\(http|<\/[a-z]/y;
const BRACKETS = new Map([
  [")", "("],
  ["]", "["],
  ["}", "{"],
]);

const isQuote = (char: string): boolean => char === '"' || char === "'" || char === "`";
const isAlphanumeric = (char: string): boolean => /[A-Za-z\d]/.test(char);

/**
 * Returns the value at a position if `isSecret` accepts it. The value has no quote that could end a JSON string, at any
 * level, so JSON stays valid when it is masked.
 */
export function readValue(
  text: string,
  at: number,
  syntax: Syntax,
  isSecret: (value: Value) => boolean,
): Value | undefined {
  const value = read(text, at, syntax, false);
  if (value.text === "" || value.text.includes(MASK_START) || !isSecret(value)) return undefined;
  return value.endedBy === "more" ? read(text, at, syntax, true) : value;
}

/** Replay lets the masks `key`, `token` and `password` stand for one word only. */
export const secretOf = ({ start, end, text }: Value, kind: string): Secret =>
  secret(start, end, /\s/.test(text) ? "secret" : kind);

function read(text: string, at: number, { delimiters, isPercentEncoded }: Syntax, isWhole: boolean): Value {
  const reader = new Reader(text, at, isPercentEncoded);
  const opener = isQuote(reader.char) ? reader.char : "";
  const { depth } = reader;
  if (opener) reader.next();
  const { start } = reader;
  let decoded = "";
  let end = start;
  let kept = 0;
  let separators = 0;
  let hasMore = false;

  for (; reader.char !== ""; reader.next()) {
    const char = reader.takeRun(PLAIN_RUN) ?? reader.char;
    if (char === "=" || char === ":" || char === ">" || char === "\\") separators++;
    hasMore = !isWhole && (reader.start - start >= JUDGED_LENGTH || (!opener && separators > JUDGED_SEPARATORS));
    if (hasMore) break;
    if (opener === '"') {
      if ((char === '"' || char === "\n" || char === "\r") && reader.depth <= depth) break;
    } else if (isQuote(char)) {
      // A quote that ends a string is never followed by a letter or a digit.
      const isInside = isAlphanumeric(text.charAt(reader.end));
      if (char === opener ? reader.depth <= depth : !isInside && (char === '"' || !opener)) break;
    } else if (char < " " || (!opener && delimiters.includes(char))) break;
    else if (!opener && "]<".includes(char) && matchAt(MARKUP, text, reader.start)) break;
    else if (!opener && "&;,".includes(char) && matchAt(NEXT_PARAMETER, text, reader.end)) break;

    if (decoded.length < JUDGED_LENGTH) decoded += char;
    // Punctuation at the end of a value without quotes belongs to the text around it.
    const bracket = BRACKETS.get(char);
    if (opener || !(bracket ? !decoded.includes(bracket) : ".,;: \\".includes(char))) {
      end = reader.end;
      kept = decoded.length;
    }
  }
  const endedBy = hasMore ? "more" : (decoded[kept] ?? reader.char);
  return { start, end, text: decoded.slice(0, kept), quote: text.slice(at, start), endedBy, after: reader.end };
}
