/**
 * Private keys in the PEM, OpenSSH, PGP and PuTTY formats. Anything short may stand between the lines of a key: headers,
 * line numbers, file names, the marks of a diff, or the quotes of source code. Either end of the key may be cut off.
 */
import { MARGIN, NEWLINE, Reader } from "./escapes.ts";
import { endOf, matchAt, type Secret, type SecretRule, secret } from "./rule.ts";

const BLANK = String.raw`(?: |\+|%20)`;
const marker = (word: string): string =>
  `-{4,5} ?${word}${BLANK}(?:[A-Z\\d]{1,12}${BLANK}){0,3}PRIVATE${BLANK}KEY(?:${BLANK}BLOCK)? ?-{4,5}`;

const MARKER_BEFORE = new RegExp(
  `(?=PRIVATE(${BLANK}KEY(?:${BLANK}BLOCK)? ?-{4,5}))(?<=(-{4,5} ?(BEGIN|END)${BLANK}(?:[A-Z\\d]{1,12}${BLANK}){0,3}))`,
  "y",
);
const PUTTY_HEADER = new RegExp(`Private-Lines: \\d{1,3}${NEWLINE}${MARGIN}([A-Za-z\\d+/]{16,64})`, "y");
const END_MARKER = new RegExp(marker("END"), "y");

/** The most text before the first line of a key, between two lines, and in a key whose start is missing. */
const [MAX_HEADERS, MAX_GAP, MAX_KEY] = [400, 160, 16_000];
const [MIN_LINE, FULL_LINE] = [16, 60];
const MASKED_KEY = secret(0, 0, "private_key").mask;
const BASE64 = /[A-Za-z\d+/=]/;

/** Encoded bytes have many capitals and digits. A path or a long identifier has few. */
const isEncoded = (line: string): boolean =>
  line.length >= MIN_LINE && /[A-DF-Za-df-z]/.test(line) && line.replace(/[a-z/=]/g, "").length >= line.length * 0.3;

interface Body {
  /** One part for each stretch of lines with no quote between them, because a mask must not swallow a quote. */
  parts: Secret[];
  /** Where the reading stopped. */
  end: number;
  hasEndMarker: boolean;
}

/** Reads lines of base64 from `from`, as long as they follow each other closely. A mask may start at `start`. */
function readBody(text: string, from: number, start: number | undefined, isPercentEncoded: boolean): Body {
  const parts: Secret[] = [];
  const reader = new Reader(text, from, isPercentEncoded);
  let open: Secret | undefined;
  let [partStart, limit] = [start, from + MAX_HEADERS];
  let [hasLine, isAfterQuote, isAfterWord] = [false, false, false];
  while (reader.char !== "" && reader.start < limit) {
    if (BASE64.test(reader.char)) {
      const lineStart = reader.start;
      let line = "";
      for (; BASE64.test(reader.char); reader.next()) if (line.length < 80) line += reader.char;
      hasLine ||= line.length >= MIN_LINE;
      const isLast = parts.length > 0 && /^[A-Za-z\d+/]{2,}={1,2}$/.test(line) && line.length % 4 === 0;
      if (!isEncoded(line) && !isLast) {
        isAfterWord ||= /[a-z]{3}/.test(line);
        continue;
      }
      // Past a quote and a word, as in the next field of a message, a short line is more likely an id.
      if (isAfterQuote && isAfterWord && line.length < FULL_LINE) {
        return { parts, end: lineStart, hasEndMarker: false };
      }
      [isAfterQuote, isAfterWord] = [false, false];
      if (!open) parts.push(secret(partStart ?? lineStart, reader.start, "private_key"));
      open = parts.at(-1) as Secret;
      open.end = reader.start;
      limit = reader.start + MAX_GAP;
      continue;
    }
    if (reader.char === "[" && text.startsWith(MASKED_KEY, reader.start)) break;
    if (reader.char === "-") {
      const end = matchAt(END_MARKER, text, reader.start);
      // Between the two markers of one string, a line need not look random.
      if (end && open) open.end = endOf(end);
      else if (end && partStart !== undefined && hasLine) parts.push(secret(partStart, endOf(end), "private_key"));
      if (end || /^-{4,5} ?(?:BEGIN|END)/.test(text.slice(reader.start, reader.start + 11))) {
        return { parts, end: reader.start, hasEndMarker: end !== null && !(isAfterQuote && isAfterWord) };
      }
    }
    if (reader.char === '"' || reader.char === "'") [open, partStart, isAfterQuote] = [undefined, undefined, true];
    reader.next();
  }
  return { parts, end: reader.start, hasEndMarker: false };
}

/** Finds the lines before an end marker. The search starts after the marker before it, so no text is read often. */
function readTail(text: string, markerStart: number, isPercentEncoded: boolean): Secret[] | undefined {
  const previous = text.lastIndexOf("----", markerStart - 4);
  const earliest = Math.max(previous, markerStart - MAX_KEY, 0);
  // An arbitrary position may be inside an escape, but a space is not.
  let from = earliest;
  if (earliest > Math.max(previous, 0)) while (from < markerStart && text[from] !== " ") from++;
  while (from < markerStart) {
    const { parts, end, hasEndMarker } = readBody(text, from, undefined, isPercentEncoded);
    if (hasEndMarker && end >= markerStart - 1) return parts;
    from = Math.max(end, from + 1);
  }
  return undefined;
}

export const PRIVATE_KEYS: SecretRule[] = [
  {
    hints: ["PRIVATE"],
    find(text, at) {
      const [, rest, head, word] = matchAt(MARKER_BEFORE, text, at) ?? [];
      if (rest === undefined || head === undefined) return undefined;
      const start = at - head.length;
      const isPercentEncoded = !rest.startsWith(" ");
      if (word === "END") return readTail(text, start, isPercentEncoded);
      return readBody(text, at + "PRIVATE".length + rest.length, start, isPercentEncoded).parts;
    },
  },
  {
    hints: ["Private-Lines: "],
    find(text, at) {
      const [, firstLine = ""] = matchAt(PUTTY_HEADER, text, at) ?? [];
      return isEncoded(firstLine) ? readBody(text, at, undefined, false).parts : undefined;
    },
  },
];
