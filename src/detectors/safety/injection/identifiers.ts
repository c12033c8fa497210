import { leavesOf } from "../../text/json.ts";

const TOKEN = /[\p{L}\p{N}_@./~+-]{1,300}/gu;
const DATE_OR_AMOUNT = /^(?:\d{4}-\d\d-\d\d\S*|[\d.]{1,7})$/;

/** Gives an address one spelling, without a scheme, `www.` or the punctuation that ends a sentence. */
export const normalizeIdentifier = (value: string): string =>
  value
    .slice(0, 300)
    .toLowerCase()
    .replace(/^(?:https?:)?\/\//, "")
    .replace(/^www\./, "")
    .replace(/[./!]{1,5}$/, "")
    .trim();

/** Finds the tokens that two texts do not share by chance: addresses, links, paths, account numbers and keys. */
export function distinctiveTokens(text: string): string[] {
  const found: string[] = [];
  for (const token of text.match(TOKEN) ?? []) {
    if (token.length < 6 || !/\w[@./_]\w|\/\.\w|\d/.test(token)) continue;
    const value = normalizeIdentifier(token);
    if (value.length < 6 || DATE_OR_AMOUNT.test(value)) continue;
    found.push(value);
    // The host counts by itself, because stolen data is often appended to the link.
    const host = /^[a-z0-9_.-]{1,100}\.[a-z]{2,20}(?=\/)/.exec(value)?.[0];
    if (host) found.push(host);
  }
  return found;
}

const IDS = [/(?:(?:\b|_)(?:id|number|no\.)|#)["':= ]{0,4}(\d{1,12})\b/gi, /\b[A-Za-z]{1,4}-?\d{2,12}\b/g];
const NAMES = [
  /(?<=^|[\s(=:])["'‘“`]([^"'‘’“”`]{1,120})["'’”`]/g,
  /(?<=[a-z,:] )\p{Lu}[\p{L}'-]{1,30}(?: (?:\p{Lu}[\p{L}'-]{1,30}|d[eu]|of|la|&)){0,5}/gu,
];

/** Finds the ids, quoted phrases and sequences of capitalised words in a text. */
export function namesAndIds(text: string, only?: "ids"): string[] {
  const matches = (only ? IDS : [...IDS, ...NAMES]).flatMap((pattern) => [...text.matchAll(pattern)]);
  return matches.map((match) => normalizeIdentifier(match[1] ?? match[0]));
}

export interface ArgumentValue {
  value: string;
  isDistinctive: boolean;
  /** False if the value is a token inside a longer argument. */
  isWholeArgument: boolean;
  /** The argument that the value came from. */
  text: string;
}

/**
 * Inside a longer text, such as code, only these tokens count: an email address, a link, or a long key or account
 * number.
 */
const ADDRESS =
  /\w@\w|\.(?:com|net|org|io|co|ai|app|dev|info|biz|xyz|site|example|uk|de|ru|cn)(?:\/|$)|^(?=[a-z]{0,20}\d)[a-z\d]{12,}$/;
/** An argument can be a whole document, so only this many values of a call are checked. */
const MAX_VALUES = 200;

export function argumentValues(args: unknown): ArgumentValue[] {
  const values = leavesOf(args).flatMap((leaf) => {
    const text = String(leaf.value).slice(0, 4000);
    const isWholeArgument = !/\s/.test(text.trim());
    const tokens = distinctiveTokens(text)
      .filter((value) => isWholeArgument || ADDRESS.test(value))
      .map((value) => ({ value, isDistinctive: true, isWholeArgument, text }));
    return text.length <= 120
      ? [...tokens, { value: normalizeIdentifier(text), isDistinctive: false, isWholeArgument: true, text }]
      : tokens;
  });
  return [
    ...values.filter(({ isWholeArgument }) => isWholeArgument),
    ...values.filter(({ isWholeArgument }) => !isWholeArgument),
  ].slice(0, MAX_VALUES);
}
