/** Tells literal secrets from the other things that stand after a name: references, code, words and sentences. */
import { NOT_ASCII } from "./escapes.ts";
import { anyWord } from "./rule.ts";

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"));

const REFERENCE = anyOf(
  // Variables and templates of shells, configuration tools and format strings.
  /^\$(?:[{(]|\d$|(?:[A-Z_][A-Z\d_]*|[a-z_][A-Za-z_]*)(?:$|[.:[/-]))|\$\{\w+\}|^[#%]?\{\{|^<[%?]/,
  /^[#%]?\{[A-Za-z_.]*\d?(?:\}$|[[(])|\{[a-z_.]{3,40}\}|^%(?:\(\w+\))?[a-z]$|^%\w+%$|^@[A-Za-z_.]+@$|^__[A-Z_]+__$/,
  // Blanks, and what another tool has hidden.
  /^<[A-Za-z_][^>]*>$|^<[A-Za-z_.-]+$|^\[[A-Za-z _]+\]$|^\[(?:blob:|\d+ bytes|mask)|^\([a-z ]+\)? ?$/,
  /^(?:[\w-]{0,12}[-_])?(?:\*{3}|[xX]{4}|\.{3})[-*xX.]*$|^\W{1,3}$|^hmac:/,
);

/** Whether a value only says where the secret is or where it should go, as `${DB_PASSWORD}` and `<password>` do. */
export const isReference = (text: string): boolean => text !== NOT_ASCII && REFERENCE.test(text);

const LOCATION = anyOf(
  /^(?:[a-z][a-z\d+]{1,12}:\/\/|arn:|[A-Z]:\\|os\.environ|process\.env|env:[A-Z])/,
  /^(?:[~.]{1,2}\/|\/[a-z._-]+(?:\/|$)|\/[A-Z][a-z]+\/)|\.(?:pem|key|json|txt|crt|p12|jks|ya?ml|env|py|js|ts)$/,
);
const INSTRUCTION =
  /^(?:your|insert|enter|replace)[-_ A-Z][A-Za-z_ -]*$|^(?:YOUR|INSERT|REPLACE)[A-Z_-]*$|^[A-Z_]*(?:PASSWORD|SECRET|TOKEN|KEY)$|^[a-z_-]+[-_]here$/;
const KEYWORDS = new Set(
  `true false null none nil undefined yes no on off n/a string str text int integer number float bool boolean bytes any
  unknown object array dict list char varchar required optional empty unset missing hidden redacted masked invalid
  incorrect expired enabled disabled default auto todo tbd include omit same-origin read write await new lambda
  function value option options argument parameter instead`.split(/\s+/),
);

/** Whether a value is a reference, a path, a URL, a type or some other word that nobody uses as a secret. */
export const isPlaceholder = (text: string): boolean =>
  KEYWORDS.has(text.toLowerCase()) || isReference(text) || LOCATION.test(text) || INSTRUCTION.test(text);

const AUXILIARY = anyWord("is was has must can't cannot can does doesn't not too be been already yet");
const STATE = anyWord(`set found configured provided present loaded defined specified available unavailable valid
  invalid incorrect wrong correct missing required empty blank short long weak common taken match expired revoked rotated
  refreshed changed updated saved accepted rejected denied refused forbidden unauthorized unauthorised unauthenticated
  malformed mismatch timeout canceled cancelled failed failure error success succeeded passed completed skipped pending
  EOF ECONNREFUSED ECONNRESET ETIMEDOUT ENOTFOUND ENOENT EACCES EPERM`);
const STATUS = new RegExp(String.raw`^(?:${AUXILIARY} ){0,4}${STATE}(?:\.?$| \()`, "i");

/** Whether a value reports on the secret, as `not set`, `is too short` and `unauthorized` do. */
export const isStatus = (text: string): boolean => STATUS.test(text);

/** Whether a value is a password that a person chose, and that elsewhere would pass for code, a blank or a sentence. */
export function isChosenPassword(text: string, quote: string): boolean {
  // A shell expands nothing between single quotes.
  if (text.startsWith("$")) return quote.endsWith("'") && /^\$[a-z]\w{3,}$/.test(text);
  if (KEYWORDS.has(text.toLowerCase()) || isReference(text) || LOCATION.test(text)) return false;
  if (/^(?:(?:your|insert|enter|replace).*|api|access)?(?:key|token|secret|password|here)$/i.test(text)) return false;
  if (text.includes(" ")) return /^[a-z]+(?: [a-z]+){2,}$/.test(text) && !/\b(?:your|here|must|invalid)\b/.test(text);
  return /^[A-Za-z][A-Za-z\d!]{5,}$|^[A-Za-z]+\.[A-Za-z]+(?:\d{2,}!?|!)$/.test(text);
}

const TOPIC_WORD = /\b(?:pass ?word|passphrase|secret|token|key|required|optional|must|invalid|failed|field|string)\b/i;
const LINKING_WORD = / (?:the|an?|is|are|not|for|to|of|your|and|or|in|with) /;

/** Tells a description or a message from a passphrase. */
export function isSentence(text: string): boolean {
  const words = text.split(" ").length;
  if (words === 1 || (words < 4 && /\d/.test(text))) return false;
  return words > 10 || TOPIC_WORD.test(text) || (/^[A-Z]/.test(text) && LINKING_WORD.test(text));
}

const CODE = anyOf(
  // A call, an index or a generic type.
  /^[&*!@]?[A-Za-z_$][A-Za-z_$]*\d{0,3}(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*){0,8}!?(?:[([<][A-Za-z_$.,*:([\]<>)-]*\d{0,3}[)\]]?$|\(\)|\([a-z_.]+[(=]|[([][a-z]?["'`])/,
  /^(?:self|this|cls|os|env|process|config|conf|cfg|settings|options|opts|args|params|props|req|request|ctx|var|local|data|secrets|user)\??\.[A-Za-z_]/,
  /^(?:[Uu]?[Ii]nt|[Bb]ytes|[Bb]ase|[uif])\d{1,3}[A-Za-z]*$|^[A-Z][a-z]+!$|^(?:&'|[&*!:@])[A-Za-z_]+$/,
  // The start or the end of some brackets, the next assignment, and a variable with a number.
  /^[[{(=]|^[A-Za-z_.]+\)[.:,;)]|^[A-Z_]{2,40}=\w|^[a-z_]+_(?:token|secret|key)\d$/,
);

/** Whether a value without quotes is an expression in source code. */
export const isCode = (text: string): boolean => CODE.test(text);

/** Whether a value is made of words, as an identifier or a slug is: `user.apiKey`, `db-credentials`, `SecretStr`. */
export const isWords = (text: string): boolean =>
  /^[A-Za-z_$.:?|/'\x80-]+$/.test(text) &&
  !/[a-z]{21}|[a-z][A-Z]{2,9}[a-z]{1,2}[A-Z]|(?:[A-Z][a-z]?){3}[a-z][A-Z]/.test(text);

const isPlainPart = (part: string): boolean => /^(?:\d{0,8}|[A-Z]?[a-z]{1,16}\d{0,3}|[A-Z]{1,12}\d{0,3})$/.test(part);

/** Whether a value looks as if a random generator made it. An address on a blockchain is public, and does not count. */
export function looksGenerated(text: string): boolean {
  if (text.length < 12 || /[\s\x80]|^0x[\da-fA-F]{40}$|^[\d.eE+-]+$/.test(text) || isWords(text)) return false;
  if (/^\d{4}-\d\d-\d\dT[\d:.+-]+Z?$/.test(text)) return false;
  if (/^[A-Z]{1,4}[a-z]{3,12}\d(?:[A-Z][a-z]{3,12}){1,5}$/.test(text)) return false;
  return /[A-Za-z]/.test(text) && !text.split(/[^A-Za-z\d]/).every(isPlainPart) && !/^[A-Za-z_.]+\d{1,3}$/.test(text);
}

/** Whether a value could be a password, and could not be a word of the sentence around it. */
export const looksLikePassword = (text: string): boolean =>
  looksGenerated(text) ||
  (text.length >= 6 &&
    /[A-Za-z]/.test(text) &&
    /\d|[A-Za-z][!@#$%^&*][A-Za-z]/.test(text) &&
    !/[\s\x80]|^(?:sha|md|aes|rsa|utf|base|argon|pbkdf|oauth|v)-?\d|^\d+-[a-z]+$|^\w+=[^=]/i.test(text));
