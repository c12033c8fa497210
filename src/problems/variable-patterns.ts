/**
 * What varies between two reports of one fault. The patterns are applied in this order, and each match is replaced by
 * its name, as in `order <id> not found`. Every repetition has a bound, so the time is linear in the text's length.
 */

export const PLACEHOLDERS = [
  "url",
  "email",
  "date",
  "time",
  "address",
  "path",
  "id",
  "number",
  "name",
  "list",
  "object",
  "value",
] as const;
export type Placeholder = (typeof PLACEHOLDERS)[number];

export interface VariablePattern {
  name: Placeholder;
  pattern: RegExp;
  /** A match stays as it is if this returns true. It is given the match and the text on either side of it. */
  keep?: (match: string, before: string, after: string) => boolean;
}

const r = String.raw;
const pattern = (name: Placeholder, source: string, keep?: VariablePattern["keep"], flags = ""): VariablePattern => ({
  name,
  pattern: new RegExp(source, `g${flags}`),
  keep,
});

/** The edges of a token. Letters of other scripts are edges too, since Chinese and Japanese put no spaces around an id. */
const START = r`(?<![\w<À-ɏ])`;
const END = r`(?![\w>À-ɏ])`;
const MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}";
const CLOCK = r`\d{1,2}:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?: ?[AaPp][Mm]\b)?(?:Z| ?(?:UTC|GMT)| ?[+-]\d\d:?\d\d)?`;
const QUOTES = [
  ["'", "'"],
  ['"', '"'],
  ["`", "[`']"],
  ["‘", "’"],
  ["“", "”"],
  ["«", "»"],
  ["「", "」"],
];
/** A quote ends before a space or punctuation, so an apostrophe inside it does not end it. */
const QUOTED = QUOTES.map(([open, close]) => r`${open}.{0,300}?\\?${close}(?=$|[\s.,:;?!)\]}>]|[^\0-ɏ])`).join("|");

/** Ordinary words of the trade that contain a digit or a slash, or look like a file's name. */
const TERM =
  /^(?:utf-?\d+|latin-?1|iso-?8601|sha-?\d+|md5|base\d\d|u?int\d+|float\d+|ipv[46]|s3|ec2|k8s|2fa|oauth2|x509|v\d|[1-5]xx|(?:python|pip|sqlite|urllib|boto|psycopg)[23]|i\/o|and\/or|n\/a|input\/output|read\/write|http\/[\d.]+|(?:application|text)\/[a-z+-]+|e\.g|i\.e|node\.js)$/i;
/** Oracle, TypeScript, MongoDB, Rust and C# errors, and constants such as `ERR_HTTP2_STREAM_ERROR`. */
const ERROR_CODE = /^(?:ORA-\d{5}|TS\d{4,5}|E11000|E0\d{3}|CS\d{4}|ERR_[A-Z\d_]+|\w*(?:Error|Exception))$/;
const BEFORE_CODE = /(?:\b(?:errno|sqlstate|signal|code|exit status|exited with|error)|_code)\W{0,4}$/i;
const BEFORE_STATUS =
  /(?:^|->|\b(?:http\S{0,5}|api|status|returned|responded|response|with|(?:200|number>),? (?:but )?got|too many|failed))\W{0,4}$/i;
/** `failed with 450 items` holds a count. */
const PLURAL_NOUN = /^ (?!status|was\b)[a-z]{2,20}s\b/;
const AFTER_STATUS =
  /^\W{0,3}(?:bad |unauthori|payment req|forbidden|not |method not|request |conflict|gone|unproc|too many|internal|service un|gateway|client e|server e|error|status)/i;

const isTerm = (match: string): boolean => TERM.test(match);
/** A status or an error code says what went wrong: a 404 and a 503 are two problems. */
const isCode = (match: string, before: string, after: string): boolean =>
  (/^-?[\dA-Z]{1,5}$/.test(match) && BEFORE_CODE.test(before) && !NAMES_A_THING.test(before)) ||
  (/^[45]\d\d$/.test(match) && isStatus(before, after));
const NAMES_A_THING =
  /\b(?:(?!error|status|exit|return|response|with|http)\w+|(?!\w+ed\b|\w*(?:error|exit|fail))\w+ with) code\W{0,4}$/i;

function isStatus(before: string, after: string): boolean {
  if (BEFORE_STATUS.test(before)) return !PLURAL_NOUN.test(after);
  if (/\bgot (?:an? )?$/i.test(before)) return AFTER_STATUS.test(after) || after.startsWith(" from ");
  return AFTER_STATUS.test(after) && !/\w $/.test(before);
}

/** These quotes hold names from the program's code, and another name means another bug. */
const isIdentifierInCode = (_: string, before: string, after: string): boolean =>
  /(?:has no attribute|\((?:reading|setting)) $/.test(before) || after.startsWith(" object has no attr");
/** `md5sum: invalid option` begins with its program. */
const isProgram = (match: string, before: string, after: string): boolean =>
  before === "" && after.startsWith(": ") && /^[a-z]{2,20}\d{1,3}[a-z]{0,20}$/.test(match);

/** What an error says about a thing that it has just named. */
const PREDICATE = r`(?:(?:is|was|are|were|has|could) )?(?:not|already|no longer|does(?: not|n't)|cannot|can't|invalid|unavailable)\b`;
const THING =
  "(?:[Uu]ser(?:name)?|[Rr]ecipient|[Cc]ontact|[Cc]ustomer|[Cc]hannel|[Cc]ity|[Hh]otel|[Rr]estaurant|[Cc]ompany|[Pp]roduct|[Ii]tem|[Pp]roject|[Tt]eam|[Aa]ccount|[Ee]mployee|[Pp]atient|[Rr]epository|[Ff]ile|[Ff]older|[Dd]irectory|[Tt]able|[Cc]olumn)";
const PROPER_NOUN = r`[A-ZÀ-ÞĀ-ɏ][\wÀ-ɏ'.-]{1,40}`;
const SYSTEM_ERROR =
  "(?:No such file or directory|Is a directory|Not a directory|Permission denied|File exists|Operation not permitted|Directory not empty|(?:command )?not found|cannot (?:open|execute))";

export const VARIABLE_PATTERNS: readonly VariablePattern[] = [
  pattern("value", r`${START}[bru]?\\?(?:${QUOTED})`, isIdentifierInCode),
  pattern("url", r`${START}[a-z][a-z\d+]{1,15}://[^\s"'<>]{0,400}[^\s"'<>.,;:)\]]|\bwww\.[\w./?=&%-]{0,200}\w`),
  pattern("email", r`${START}[\w.+-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,5}`),
  pattern("object", r`\{(?:[^{}]|\{[^{}]{0,200}\}){0,200}\}|<[\w.]{1,100} object at 0x[\da-f]{1,16}>`),
  pattern("list", r`(?<![\w\]])\[[^[\]]{0,400}(?:\]|$)`, (match) => /^\[[\w -]{1,40}\]$/.test(match)),
  pattern(
    "date",
    r`${START}(?:\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[/.]\d\d?[/.]\d{4}|(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{0,6},? )?(?:${MONTH} {1,2}\d\d?(?:st|nd|rd|th)?|\d\d? ${MONTH})(?:,? \d{4})?)(?:[T ]${CLOCK})?${END}`,
  ),
  pattern(
    "address",
    r`${START}(?:\d{1,3}(?:\.\d{1,3}){3}(?::\d{1,5})?|(?:[\da-f]{1,4}:){7}[\da-f]{1,4}|(?:[\da-f]{1,4}(?::[\da-f]{1,4}){0,6})?::\d[\da-f:]{0,30}|localhost:\d{2,5})${END}`,
  ),
  pattern("time", `${START}T?${CLOCK}${END}`),
  pattern(
    "path",
    r`(?<![^\s=(\[,:])(?:[A-Za-z]:\\[^\s:"']{0,300}|[\w.~*$@%+-]{0,100}/(?:[^\s:"',;()<>]{0,300}[^\s:"',;()<>.])?)`,
    (match, before) => isTerm(match) || (match === "/" && /\w $/.test(before)),
  ),
  pattern(
    "path",
    r`${START}[\w*-]{1,100}(?:\.[\w-]{1,60}){0,6}\.(?:[a-z][a-z\d]{0,4}|internal|localdomain)(?![\w(]|\.\w)`,
    (match) => isTerm(match) || match.endsWith(".error"),
  ),
  pattern(
    "number",
    r`(?<![\w<À-ɏ#-]|HTTP/(?:\d\.)?)[$€£¥]?-?[$€£¥]?\d{1,30}(?:[.,]\d{1,20}){0,6}(?:e[+-]?\d{1,3})?(?:%|[nµm]?s|[mhdk]|[KMGT]i?B?|st|nd|rd|th)?(?![\w>À-ɏ]|-\w)`,
    isCode,
  ),
  pattern(
    "id",
    r`${START}#?(?=[\w-]{0,100}\d)\w[\w-]{0,200}(?<!-)={0,2}`,
    (match, before, after) =>
      /HTTP\/(?:\d\.)?$/.test(before) ||
      ERROR_CODE.test(match) ||
      [isTerm, isCode, isProgram].some((test) => test(match, before, after)),
  ),
  // Ids without a digit: those with a prefix, and those that the text introduces as ids.
  pattern("id", r`${START}[a-z]{2,8}_(?=\w{0,40}[A-Z])[A-Za-z]{10,64}${END}`),
  pattern("id", r`(?<=\b(?:[Ii][Dd]|[Rr]eference)(?:: ?|=)|\bwith (?:the )?[Ii][Dd] )[\w-]{1,100}`),
  pattern("id", r`(?<=\b(?:[Rr]eservation|[Bb]ooking|[Oo]rder|[Cc]oupon|[Vv]oucher|[Tt]icket) )[A-Z]{5,12}\b`),
  pattern("name", r`(?<=\b${THING} )(?!ID\b)${PROPER_NOUN}(?: ${PROPER_NOUN}){0,3}(?= ${PREDICATE})`),
  // The operand in the form of Unix tools: `wc: notes: No such file or directory`.
  pattern("value", r`(?<=: )[^\s:]{1,200}(?=: ${SYSTEM_ERROR})|^[^\s:]{1,200}(?=: (?:No such file|Is a directory))`),
  pattern(
    "value",
    r`^[^\s:]{1,200}(?=: (?:command not found|not found$))|(?<=\b(?:No module named|locate package|at or near) )[^\s<]{1,100}`,
  ),
  pattern(
    "value",
    r`(?<=\b(?:not found|does not exist|already exists|(?:unknown|invalid|unsupported|unrecognized|no such) [\w ]{1,30}): )[^\s<]{1,100}$`,
    undefined,
    "i",
  ),
];
