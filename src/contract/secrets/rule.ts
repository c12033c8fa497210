/** A part of a text, and the mask that takes its place. */
export interface Secret {
  start: number;
  end: number;
  mask: string;
}

/**
 * Finds one kind of secret. A rule runs only where one of its hints occurs, and never again inside what it has found.
 * Masking therefore takes linear time, provided that a rule reads a bounded amount of text unless it masks that text.
 */
export interface SecretRule {
  /** Literal substrings of three characters or more. */
  hints: string[];
  /**
   * `at` is the position of the hint. The collector passes UTF-8 with one character for each byte, so a rule must not
   * tell characters beyond ASCII apart.
   */
  find(text: string, at: number): Secret[] | undefined;
}

/** A rule that finds nothing has looked no further than this past its hint. */
export const MAX_LOOKAHEAD = 1024;

export const MASK_START = "[masked:";

export const secret = (start: number, end: number, kind: string): Secret => ({
  start,
  end,
  mask: `${MASK_START}${kind}]`,
});

/** Tries a sticky pattern at one position. */
export function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

export const endOf = (match: RegExpExecArray): number => match.index + match[0].length;

/** The spellings of a word in names: `key`, `Key` and `KEY`. */
export const inEachCase = (word: string): string[] => [
  word,
  word.charAt(0).toUpperCase() + word.slice(1),
  word.toUpperCase(),
];

/** The source of a pattern for any of these words, which are separated by white space. */
export const anyWord = (words: string): string => `(?:${words.trim().split(/\s+/).join("|")})`;
