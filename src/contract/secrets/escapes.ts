/**
 * Secrets arrive inside JSON, often several levels deep, and inside URLs, HTML and terminal output. The rules work on
 * the text as it is, so these pattern fragments and `Reader` look through the escapes for them.
 */

const BACKSLASHES = String.raw`\\{1,16}`;
const ENTITIES: Record<string, string> = { quot: '"', apos: "'", amp: "&", lt: "<", gt: ">" };

/** A pattern for one punctuation mark, as itself or in any escaped form. It needs the `i` flag. */
export function escapable(char: string): string {
  const code = char.charCodeAt(0);
  const hex = code.toString(16);
  const names = Object.keys(ENTITIES).filter((name) => ENTITIES[name] === char);
  const entity = [`#0?${code}`, `#x${hex}`, ...names].join("|");
  return `(?:&(?:${entity});|\\x${hex}|%(?:25)?${hex}|${BACKSLASHES}(?:u00|x)${hex})`;
}

export const COLOUR = String.raw`(?:\x1b|${BACKSLASHES}(?:u001[bB]|x1[bB]|033|e))\[[\d;]{0,24}[mK]`;
export const SPACE = String.raw`(?:[ \t]|${BACKSLASHES}t|%20|&nbsp;|${COLOUR})`;
export const NEWLINE = String.raw`(?:\r?\n|(?:${BACKSLASHES}r)?${BACKSLASHES}n)`;
/** Indentation, with the line numbers of `cat -n` and `grep -n` and the marks of a diff. */
export const MARGIN = String.raw`(?:[ \t\d|:+>\x80-\uffff-]|${BACKSLASHES}(?:t|u2192)){0,60}`;
/** Each level of JSON doubles the backslashes before a quote and adds one. */
export const QUOTE = String.raw`(?:(?:\\{15}|\\{7}|\\{3}|\\)"|\\{1,8}'|\x60|${escapable('"')}|${escapable("'")})`;

/** An escape or a colour code that ends in a letter or a digit, and so hides the start of a word. */
export const WORD_LIKE_ESCAPE = String.raw`\\(?:[bfnrt]|u[\dA-Fa-f]{4}|x[\dA-Fa-f]{2})|%(?:25)?[\dA-Fa-f]{2}|\[[\d;]{0,24}[mK]`;
const RARE_ESCAPE = String.raw`\\(?:[0av]|[0-3][0-7]{2}|U[\dA-Fa-f]{8})|(?:\[|%5[Bb])(?:[\d;?]|%3[Bb]){0,24}[A-Za-z]|\(B`;
export const WORD_START = String.raw`(?:(?<![A-Za-z\d\\])|(?<=\\)(?![bfnrtu])|(?<=${WORD_LIKE_ESCAPE}|${RARE_ESCAPE}))`;

/** Stands for a whole run of characters beyond ASCII, whose length differs between a string and its UTF-8. */
export const NOT_ASCII = "\x80";

const CONTROLS: Record<string, string> = { n: "\n", r: "\r", t: "\t", b: "\b", f: "\f" };
const CODE_ESCAPE = /u([\dA-Fa-f]{4})|x([\dA-Fa-f]{2})|033|e(?=\[)/y;
const PERCENT_ESCAPE = /%(?:25)?([\dA-Fa-f]{2})/y;
const ENTITY = /&(?:(quot|apos|amp|lt|gt)|#(\d{2,3})|#x([\dA-Fa-f]{2}));/y;
const MAX_BACKSLASHES = 64;
/** The depth of a character that is escaped for a URL or for HTML. It cannot end a JSON string at any level. */
const OUTSIDE_JSON = 99;

const trailingOnes = (count: number): number => 31 - Math.clz32(~count & (count + 1));
const charOf = (code: number): string => (code < 0x80 ? String.fromCharCode(code) : NOT_ASCII);

/** Steps through a text by the characters that it stands for. `start` and `end` never lie inside an escape. */
export class Reader {
  /** The current character, or `""` at the end of the text. */
  char = "";
  start = 0;
  end: number;
  /** How many levels of JSON the character is escaped for. */
  depth = 0;
  readonly #text: string;
  readonly #isPercentEncoded: boolean;

  constructor(text: string, at: number, isPercentEncoded = false) {
    this.#text = text;
    this.#isPercentEncoded = isPercentEncoded;
    this.end = at;
    this.next();
  }

  next(): void {
    const text = this.#text;
    this.start = this.end;
    this.depth = 0;
    this.char = text.charAt(this.start);
    if (this.char === "") return;
    this.end++;
    if (this.char === "\\") this.#readBackslashes();
    else if (this.char === "&") this.#readEntity();
    else if (this.char === "%" && this.#isPercentEncoded) this.#readPercent();
    else if (text.charCodeAt(this.start) >= 0x80) {
      this.char = NOT_ASCII;
      while (this.end - this.start < 256 && text.charCodeAt(this.end) >= 0x80) this.end++;
    }
  }

  /** If a sticky pattern matches here, the reader treats the match as one character and returns it. */
  takeRun(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.start;
    if (!pattern.test(this.#text)) return undefined;
    this.end = pattern.lastIndex;
    return this.#text.slice(this.start, this.end);
  }

  #readBackslashes(): void {
    const text = this.#text;
    const { start } = this;
    let count = 1;
    while (count < MAX_BACKSLASHES && text[start + count] === "\\") count++;
    const after = start + count;
    const letter = text.charAt(after);
    CODE_ESCAPE.lastIndex = after;
    const code = CODE_ESCAPE.exec(text);
    // An escape made at one level has its backslash doubled by each level around it.
    const doublings = trailingOnes(count - 1);

    if (count === MAX_BACKSLASHES) this.#set("\\", start + MAX_BACKSLASHES / 2, 0);
    else if (letter === '"') this.#setEscape('"', after + 1, trailingOnes(count), count, 2 ** trailingOnes(count) - 1);
    else if (letter === "'" || letter === "/") this.#set(letter, after + 1, 1);
    else if (code) {
      const char = charOf(Number.parseInt(code[1] ?? code[2] ?? "1b", 16));
      const levels = char === '"' ? trailingOnes(count >> doublings) : 1;
      this.#setEscape(char, after + code[0].length, doublings + levels, count, (2 ** levels - 1) << doublings);
    } else {
      const control = CONTROLS[letter];
      if (control) this.#setEscape(control, after + 1, doublings + 1, count, 1 << doublings);
      else this.#set("\\", after, 0);
    }
  }

  /** Of `count` backslashes, the last `own` belong to the escape. Any before them are a character of their own. */
  #setEscape(char: string, end: number, depth: number, count: number, own: number): void {
    if (count > own) this.#set("\\", this.start + count - own, 0);
    else this.#set(char, end, depth);
  }

  #readEntity(): void {
    ENTITY.lastIndex = this.start;
    const match = ENTITY.exec(this.#text);
    if (!match) return;
    const [, name = "", decimal, hex] = match;
    this.#set(ENTITIES[name] ?? charOf(Number(decimal ?? `0x${hex}`)), ENTITY.lastIndex, OUTSIDE_JSON);
  }

  #readPercent(): void {
    PERCENT_ESCAPE.lastIndex = this.start;
    const match = PERCENT_ESCAPE.exec(this.#text);
    if (match) this.#set(charOf(Number(`0x${match[1]}`)), PERCENT_ESCAPE.lastIndex, OUTSIDE_JSON);
  }

  #set(char: string, end: number, depth: number): void {
    this.char = char;
    this.end = end;
    this.depth = depth;
  }
}
