/** Bearer tokens and cookies. Other headers are names with values, and named-values.ts finds them. */
import { escapable, QUOTE, SPACE } from "./escapes.ts";
import { endOf, inEachCase, MAX_LOOKAHEAD, matchAt, type Secret, type SecretRule } from "./rule.ts";
import { isCode, isPlaceholder, isWords } from "./value-shapes.ts";
import { readValue, secretOf } from "./values.ts";

const BEARER = new RegExp(`bearer(?:${SPACE}{1,8}|\\+|%2520)(?=[\\w.~+/-]{8})`, "iy");

export const BEARER_TOKENS: SecretRule = {
  hints: inEachCase("bearer"),
  find(text, at) {
    const match = matchAt(BEARER, text, at);
    if (!match) return undefined;
    const syntax = { delimiters: " ,;&<>)", isPercentEncoded: match[0].includes("%") };
    const value = readValue(text, endOf(match), syntax, ({ text }) => {
      return text.length >= 16 && !isWords(text) && !isPlaceholder(text) && !isCode(text);
    });
    return value && [secretOf(value, "token")];
  },
};

const COOKIE_NAME = String.raw`([\w.$-]{1,64})=`;
const COOKIE_HEADER = new RegExp(
  `cookies?(?:${QUOTE}?${SPACE}{0,8}(?:${escapable(":")}|=|,)|(?<=--cookie) )${SPACE}{0,8}\\[?${QUOTE}?${COOKIE_NAME}`,
  "iy",
);
const NEXT_COOKIE = new RegExp(`[^;"\\\\\\n]{0,200};[ ]?(?:\\w{6,11}; ?){0,3}${COOKIE_NAME}`, "y");
const COOKIE_ATTRIBUTE = /^(?:path|domain|expires|max-age|samesite|priority)$/i;
/** A shorter value is a preference, such as `theme=dark`. */
const MIN_COOKIE_LENGTH = 8;
const MAX_COOKIES_SKIPPED = 16;

export const COOKIES: SecretRule = {
  hints: inEachCase("cookie"),
  find(text, at) {
    const found: Secret[] = [];
    let cookie = matchAt(COOKIE_HEADER, text, at);
    for (let [last, skipped] = [at, 0]; cookie && skipped < MAX_COOKIES_SKIPPED; ) {
      if (cookie.index - last > MAX_LOOKAHEAD / 2) break;
      const isAttribute = COOKIE_ATTRIBUTE.test(cookie[1] as string);
      const value = readValue(text, endOf(cookie), { delimiters: " ;" }, ({ text, quote }) => {
        if (isAttribute || text.length < MIN_COOKIE_LENGTH || (quote && !/^\w/.test(text))) return false;
        return !isPlaceholder(text) && !isCode(text);
      });
      if (value) found.push(secretOf(value, "token"));
      [last, skipped] = value ? [value.end, 0] : [last, skipped + 1];
      cookie = matchAt(NEXT_COOKIE, text, value?.quote ? value.after : (value?.end ?? endOf(cookie)));
    }
    return found;
  },
};
