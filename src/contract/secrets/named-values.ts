/** Values that the name before them shows to be secret, in configuration files, commands, headers, URLs and code. */
import { COLOUR, escapable, MARGIN, NEWLINE, QUOTE, SPACE, WORD_LIKE_ESCAPE } from "./escapes.ts";
import { NAME_HINTS, type SecretName, secretNameOf } from "./names.ts";
import { readNextLines } from "./next-lines.ts";
import { type Form, isJsonKey, isParameter, isSecretAt, type Place } from "./places.ts";
import { endOf, inEachCase, MASK_START, matchAt, type Secret, type SecretRule } from "./rule.ts";
import { isCode, isPlaceholder, looksLikePassword } from "./value-shapes.ts";
import { readValue, type Syntax, secretOf, type Value } from "./values.ts";

const GAP = `${SPACE}{0,40}`;
const BREAK = `${GAP}(?:${NEWLINE}${MARGIN})?`;
const [EQUALS, COLON, LESS, GREATER] = ["=", ":", "<", ">"].map(escapable);
/** A field that may stand between a name and its value, as in SSM's parameters and Terraform's outputs. */
const OTHER_FIELD = `(?:type|sensitive)${QUOTE}?${GAP}[:=]${GAP}${QUOTE}?\\w{1,20}(?!\\w)${QUOTE}?,?${BREAK}${QUOTE}?`;

/** What can stand between a name and its value. The first that matches decides. */
const SEPARATORS: Record<Form, string> = {
  // `name: DB_PASSWORD` and `value: x` in Kubernetes, and such pairs in JSON, XML and Terraform. The lookahead
  // rules out prose at once.
  pair: `${QUOTE}?(?:,|:? ?\\{)?${BREAK}${QUOTE}?(?=va|de|pa|ty|se)(?:${OTHER_FIELD}){0,2}(?:(?:value${QUOTE}: ?\\{${QUOTE}string|parameter)?value|default(?= ))(?<pairQuote>${QUOTE})?${GAP}[:=]${GAP}`,
  element: `(?:${LESS}/(?:name|key)${GREATER}${BREAK}${LESS}(?:value|string)|${QUOTE}|(?: [\\w:]{1,20}=${QUOTE}[^"'\\x60<>&%\\\\]{0,120}${QUOTE}){0,3})${GREATER}(?:${NEWLINE}${MARGIN}(?<= ))?(?:<!\\[CDATA\\[)?`,
  // `${DB_PASSWORD:-x}` in a shell or a Compose file.
  fallback: ":-",
  comparison: `${QUOTE}?\\]?${GAP}(?:[=!]==?|\\|\\||\\?\\?)${GAP}(?=${QUOTE})`,
  assignment: `(?<closingQuote>${QUOTE})?(?:\\]|%5D|\\*\\*)?${GAP}(?::[ ]?[&\\w[\\]]{3,20} (?==))?(?<operator>=${GREATER}|[:?]=|${EQUALS}|${COLON}(?![:/]))(?:\\*\\*(?= ))?(?:[ ]?[|>][+-]?${NEWLINE}${MARGIN}(?<= )|${GAP})`,
  // `define("DB_PASSWORD", "x")` and `["--password", "x"]`.
  argument: `(?:${QUOTE},${GAP}|\\()(?=[bu]?${QUOTE})`,
  // `--password x`, .netrc, SQL, tables and sentences.
  space: `(?:\\x60|\\*\\*)?${SPACE}{1,40}(?:(?:is:?|\\|)${SPACE}{1,40})?(?:(?![a-z]{1,11}[ ,])|(?<=--[\\w-]{1,40} ))`,
};
const FORMS = Object.keys(SEPARATORS) as Form[];

/** It starts at the hint, because most hints are in prose or code, and this one pattern rules those out. */
const AFTER_HINT = new RegExp(
  `(?<rest>[\\w-]{1,48}(?![\\w-])(?:(?:${COLOUR}){1,2}[\\w-]{1,24}(?![\\w-]))?)(?![\\w.)-])(?:${COLOUR}){0,2}` +
    `(?:${FORMS.map((form) => `(?<${form}>${SEPARATORS[form]})`).join("|")})`,
  "iy",
);
const BEFORE_HINT = new RegExp(`(?<=([\\w.-]{0,48})((?:${COLOUR}){0,2}))`, "y");
const QUOTED_NAME = /(?<="([\w.-]{0,48}))[\w-]{1,48}(?=\\{0,15}")/y;
const ESCAPE_AT_START = new RegExp(WORD_LIKE_ESCAPE, "y");
const COLOURS = new RegExp(COLOUR, "g");
const PREVIOUS_WORD = /(?<=([A-Za-z]{2,12}) )/y;
const QUERY_START = new RegExp(`(?<=${escapable("?")}|${escapable("&")}|#)`, "iy");
/** Two kinds of values that have spaces and no quotes. */
const WORDS_IN_LIST = /[^;="\\\n]{1,64};[A-Za-z][\w ]{1,30}=/y;
const PASSPHRASE = new RegExp(`[a-z]{3,12}(?: [a-z]{3,12}){3,7}(?:$|${NEWLINE}|\\\\{0,15}"(?!\\w))`, "y");
/** A list, a wrapper such as `SecretStr(`, the prefix of a string literal, or two of three quotes. */
const BEFORE_QUOTE = new RegExp(
  `(?:(?<list>\\[)${BREAK}|Secret\\w{0,6}\\(|Some\\(|[bur@])(?=${QUOTE})|(?<triple>${QUOTE})\\k<triple>(?=\\k<triple>)`,
  "y",
);
/** YAML's tags and anchors. Rust's references look like anchors. */
const YAML_PROPERTIES = /(?:(?:!![a-z]{1,12}|&(?!(?:mut|dyn|impl|str) )[\w-]{1,40}) {1,8}){1,2}/y;
/** The type of an SSM parameter marks its value as a secret, whatever its name. */
const SECURE_STRING: SecretName = { kind: "key", isSecret: "always" };
const NEXT_ITEM = new RegExp(`,${BREAK}(?=${QUOTE})`, "y");
const SCHEME = new RegExp(
  `${QUOTE}?(basic|bearer|token|bot|api-?key|key|negotiate|ntlm|oauth|ssws|splunk|sharedkey)(?: {1,8}|%20|\\+)`,
  "iy",
);

export const NAMED_VALUES: SecretRule = {
  hints: [
    ...NAME_HINTS.flatMap(inEachCase),
    "_PAT",
    "SecureString",
    "JSESSIONID",
    "jsessionid",
    "sig=",
    "sig%3",
    "sig\\u",
    "code=",
  ],
  find(text, at) {
    if (isOrdinaryKey(text, at)) return undefined;
    const match = matchAt(AFTER_HINT, text, at);
    const place = match && placeOf(text, at, match.groups as Record<string, string | undefined>);
    return place ? findValues(text, endOf(match), place) : undefined;
  },
};

/** JSON is full of keys such as `prompt_tokens`. This rules them out by name, as `placeOf` would at far more cost. */
function isOrdinaryKey(text: string, at: number): boolean {
  const match = matchAt(QUOTED_NAME, text, at);
  if (!match) return false;
  const name = match[1] + match[0];
  return name !== "SecureString" && !secretNameOf(name);
}

function placeOf(text: string, at: number, groups: Record<string, string | undefined>): Place | undefined {
  const [, prefix = "", colours = ""] = matchAt(BEFORE_HINT, text, at) ?? [];
  let start = at - colours.length - prefix.length;
  // The letters of an escape such as `\n` are not part of the name.
  const escaped = start > 0 && matchAt(ESCAPE_AT_START, text, start - 1);
  if (escaped) start = Math.min(endOf(escaped), at);
  const name = (text.slice(start, at) + groups.rest).replace(COLOURS, "");
  // "API key" and "next token" are names too.
  const previous = /^(?:key|token)$/i.test(name) && matchAt(PREVIOUS_WORD, text, start)?.[1];
  const isSecureString = name === "SecureString" && groups.pair !== undefined;
  const meaning = isSecureString ? SECURE_STRING : secretNameOf(previous ? `${previous} ${name}` : name);
  if (!meaning || text.endsWith(MASK_START, start)) return undefined;

  const form = FORMS.find((each) => groups[each] !== undefined) as Form;
  const { operator = "", assignment, closingQuote = groups.pairQuote ?? "" } = groups;
  const isQuery = matchAt(QUERY_START, text, start) !== null;
  const before = escaped ? " " : text.charAt(start - 1);
  return { name, meaning, form, operator, closingQuote, before, isQuery, isTight: assignment === operator };
}

function findValues(text: string, afterSeparator: number, place: Place): Secret[] | undefined {
  const { kind, isSecret: when } = place.meaning;
  const isInQuery = isParameter(place) && (place.isQuery || /signature$/i.test(place.name));
  if (when === "in a query" && !isInQuery) return undefined;
  if (place.form === "element" && !/[<>;:"'\s]/.test(place.before)) return undefined;
  const properties = place.operator === ":" && !place.isTight && matchAt(YAML_PROPERTIES, text, afterSeparator);
  const at = properties ? endOf(properties) : afterSeparator;
  const below = readNextLines(text, at, place);
  if (below) return below.map((value) => secretOf(value, kind));

  const syntax = syntaxOf(place, text, at);
  const wrapper = matchAt(BEFORE_QUOTE, text, at);
  const start = wrapper ? endOf(wrapper) : at;

  const scheme = kind === "token" && matchAt(SCHEME, text, start);
  if (scheme) {
    const isBasic = /basic/i.test(scheme[1] as string);
    const value = readValue(text, endOf(scheme), { ...syntax, delimiters: " ,<" }, ({ text, quote }) => {
      if (quote || isPlaceholder(text) || isCode(text)) return false;
      return looksLikePassword(text) || (isBasic && /^(?![A-Z]?[a-z]+$)[A-Za-z+/]{6,}={0,2}$/.test(text));
    });
    if (value) return [secretOf(value, kind)];
  }

  const isSecret = (value: Value) => isSecretAt(place, value, text);
  let value = readValue(text, start, syntax, isSecret);
  if (!value) return undefined;
  const found = [secretOf(value, kind)];
  if (isJsonKey(place) && !value.quote && /^\d+$/.test(value.text)) {
    // A mask in place of a number needs quotes to be JSON.
    return found.map((each) => ({ ...each, mask: place.closingQuote + each.mask + place.closingQuote }));
  }
  while (wrapper?.groups?.list && value) {
    const comma = matchAt(NEXT_ITEM, text, value.after);
    value = comma ? readValue(text, endOf(comma), syntax, isSecret) : undefined;
    if (value) found.push(secretOf(value, kind));
  }
  return found;
}

function syntaxOf(place: Place, text: string, at: number): Syntax {
  const { form, operator, isQuery, isTight, before } = place;
  const isPercentEncoded = operator.startsWith("%");
  if (form === "element") return { delimiters: "<" };
  if (form === "fallback") return { delimiters: " }" };
  if (isJsonKey(place)) return { delimiters: " ,}]" };
  if (isQuery && isTight) return { delimiters: " &#<>)", isPercentEncoded };
  const isConnectionString = before === ";" && isParameter(place) && matchAt(WORDS_IN_LIST, text, at);
  const isPassphrase = form === "assignment" && place.meaning.kind === "password" && matchAt(PASSPHRASE, text, at);
  return { delimiters: isConnectionString || isPassphrase ? "" : " ", isPercentEncoded };
}
