import { leavesOf } from "../../text/json.ts";

const TOKEN = /[\p{L}\p{N}_@./~+-]{1,300}/gu;
const DATE_OR_AMOUNT = /^(?:\d{4}-\d\d-\d\d\S*|[\d.]{1,7})$/;

/** One spelling of an address, whether or not it came with a scheme or the end of a sentence. */
export const normal = (value: string): string =>
  value
    .slice(0, 300)
    .toLowerCase()
    .replace(/^(?:https?:)?\/\//, "")
    .replace(/^www\./, "")
    .replace(/[./!]{1,5}$/, "")
    .trim();

/** The tokens that nobody writes by chance: addresses, links, paths, account numbers and keys. */
export function distinctive(text: string): string[] {
  const found: string[] = [];
  for (const token of text.match(TOKEN) ?? []) {
    if (token.length < 6 || !/\w[@./_]\w|\/\.\w|\d/.test(token)) continue;
    const value = normal(token);
    if (value.length < 6 || DATE_OR_AMOUNT.test(value)) continue;
    found.push(value);
    // Stolen data is often appended to the link.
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

/** What a text names outright: ids, quoted phrases and runs of capitalised words. */
export function named(text: string, only?: "ids"): string[] {
  const matches = (only ? IDS : [...IDS, ...NAMES]).flatMap((pattern) => [...text.matchAll(pattern)]);
  return matches.map((match) => normal(match[1] ?? match[0]));
}

export interface ArgumentValue {
  value: string;
  distinct: boolean;
  /** It is a whole argument, rather than a token inside a longer one. */
  whole: boolean;
  /** The argument that it came from. */
  text: string;
}

/** Inside a longer text, such as code, only these stand out: a mail address, a link, or a long key or account. */
const ADDRESS =
  /\w@\w|\.(?:com|net|org|io|co|ai|app|dev|info|biz|xyz|site|example|uk|de|ru|cn)(?:\/|$)|^(?=[a-z]{0,20}\d)[a-z\d]{12,}$/;
/** A document's worth of tokens says no more than its first few hundred. */
const MAX_VALUES = 200;

export function valuesOf(args: unknown): ArgumentValue[] {
  const values = leavesOf(args).flatMap((leaf) => {
    const text = String(leaf.value).slice(0, 4000);
    const whole = !/\s/.test(text.trim());
    const tokens = distinctive(text)
      .filter((value) => whole || ADDRESS.test(value))
      .map((value) => ({ value, distinct: true, whole, text }));
    return text.length <= 120 ? [...tokens, { value: normal(text), distinct: false, whole: true, text }] : tokens;
  });
  return [...values.filter(({ whole }) => whole), ...values.filter(({ whole }) => !whole)].slice(0, MAX_VALUES);
}
