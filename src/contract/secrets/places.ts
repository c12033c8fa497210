/** Decides whether a value is a secret, from its shape and from the place where it stands. */
import { NEWLINE, NOT_ASCII, SPACE } from "./escapes.ts";
import { isVariableName, type SecretName } from "./names.ts";
import { matchAt } from "./rule.ts";
import {
  isChosenPassword,
  isCode,
  isPlaceholder,
  isSentence,
  isStatus,
  isWords,
  looksGenerated,
  looksLikePassword,
} from "./value-shapes.ts";
import type { Value } from "./values.ts";

/** How a name and its value are joined. named-values.ts has the pattern of each. */
export type Form = "pair" | "element" | "fallback" | "comparison" | "assignment" | "argument" | "space";

/** The place of a value: what its name says, and how the two are joined. */
export interface Place {
  name: string;
  meaning: SecretName;
  form: Form;
  operator: string;
  /** The quote that closed the name, as it is written. */
  closingQuote: string;
  /** The character before the name. */
  before: string;
  isQuery: boolean;
  /** Nothing but the operator stands between the name and the value. */
  isTight: boolean;
}

/** Whether the form is `name=value`, with no space and no quote around the name. */
export const isParameter = ({ isTight, operator }: Place): boolean => isTight && !/^(?::|%3a)$/i.test(operator);

export const isJsonKey = ({ closingQuote }: Place): boolean => /"$|u0022$/.test(closingQuote);

const LINE_END = new RegExp(`${SPACE}{0,40}(?:$|${NEWLINE}|\\\\{0,15}"| #)`, "y");
export const endsLine = (text: string, at: number): boolean => matchAt(LINE_END, text, at) !== null;

/** The start of an error message, up to the place of its cause: `Failed to refresh token: `. */
const AFTER_FAILURE = /(?<=(?:failed|invalid|error|cannot|unable|could not) [a-z ]{1,40}: )/iy;
/** What code often assigns to a secret. Any other word could as well be the password in an INI file. */
const COMMON_VARIABLE =
  /^(?:candidate|credentials?|response|result|payload|header|hashed|encoded|decoded|encrypted|decrypted|plaintext|stored|cached|current|supplied|entered|generated?|getpass)$/;

/** `source` is the whole text that holds the value. */
export function isSecretAt(place: Place, value: Value, source: string): boolean {
  const { meaning, form } = place;
  const { text, quote } = value;
  if (!canBeValue(place, value) || isStatus(text) || isWorkingDirectory(place, text)) return false;
  if (isEnvironmentValue(place, value) && isChosenPassword(text, quote)) return true;
  if (isPlaceholder(text) || isSentence(text)) return false;
  // After `name=`, a bracket may be a password's first character, or ODBC's way to quote one.
  const isInBrackets = isParameter(place) && /^[[{(=]/.test(text) && looksLikePassword(text) && !/["',]/.test(text);
  if (!quote && form !== "element" && !isInBrackets && isCode(text)) return false;
  if (meaning.isSecret !== "always") return isSecretByShape(place, value);

  const isPassword = meaning.kind === "password";
  if (isLoose(place, value)) return isPassword ? looksLikePassword(text) : looksGenerated(text);
  if (/^[\d.-]+$/.test(text)) return text.length >= (isPassword ? 4 : 8);
  if (text.length < 3 && !text.includes(NOT_ASCII)) return false;
  if (quote || form === "element" || form === "fallback") return !isLabel(text);
  return !isWords(text) || isLiteralWord(place, value, source);
}

/** `NAME=value` for a name that is always a secret's. Before a comma or a bracket, it is an argument in code. */
function isEnvironmentValue(place: Place, { endedBy }: Value): boolean {
  const isVariable = place.meaning.isSecret === "always" && isParameter(place) && isVariableName(place.name);
  return isVariable && endedBy !== "," && endedBy !== ")";
}

/** `PWD` is the shell's directory, except in a connection string or a query. */
function isWorkingDirectory({ name, before, isQuery }: Place, text: string): boolean {
  if (!/^pwd$/i.test(name) || before === ";" || isQuery || !text.startsWith("/")) return false;
  return !looksGenerated(text.split("/", 2)[1] as string);
}

/** For a name that has other uses too. */
function isSecretByShape(place: Place, { text, quote }: Value): boolean {
  const { meaning, name } = place;
  if (place.isQuery && isParameter(place) && /^(?:key|token)$/.test(name) && /^[\w.~%+-]{16,}$/.test(text)) return true;
  if (meaning.isSecret === "in a query") return !quote && text.length >= 16 && looksGenerated(text);
  const isInSentence = place.form === "space" && !name.startsWith("--");
  if (meaning.shape)
    return !(isInSentence && /[a-z]/.test(name) && !quote) && looksGenerated(text) && meaning.shape.test(text);
  if (meaning.kind !== "password") return looksGenerated(text);
  // "Pass" is also a verb, and the result of a test.
  if (
    isInSentence ||
    (name === "PASS" && place.operator === ":" && /^[Tt]ests?[_/A-Z]|\.(?:test|spec)\.|::/.test(text))
  )
    return false;
  return quote || isParameter(place) ? looksLikePassword(text) : looksGenerated(text);
}

/** A word without quotes is a secret in a configuration file or a command, and a variable or a type in code. */
function isLiteralWord(place: Place, { text, start, end, endedBy }: Value, source: string): boolean {
  const { name, operator } = place;
  if (isParameter(place) && (place.isQuery || place.before === ";" || name.startsWith("--"))) return true;
  if (/^[A-Z]*_[A-Z_]+$/.test(text)) return false;
  if (isParameter(place) && isVariableName(name)) return endedBy !== "," && endedBy !== ")";
  if (place.form === "space") return text.length >= 6 && /[a-z]/.test(text);

  const isMember = /^(?:self|this)\./.test(name) || /\.\w*(?:pass|pwd|secret|token|key)/i.test(text);
  if (isMember || !endsLine(source, end)) return false;
  if (isVariableName(name) && operator !== "=") return true;
  if (COMMON_VARIABLE.test(text)) return false;
  if (place.meaning.kind !== "password" && text.length < 16 && matchAt(AFTER_FAILURE, source, start)) return false;
  // In Kubernetes, `secret: db-credentials` names an object.
  if (text.length < 6 || isLabel(text) || /-(?:secret|key|token|cred\w+)$/.test(text)) return false;
  if (/^[a-z\x80-]+$/.test(text)) return true;
  // After a colon, code has a type or a variable in camel case. Snake case and long names are more likely YAML.
  const isType = /(?:Str|String|Type|Field|Input|Schema|Data|Value|Provider|Config|Token|Key)$/.test(text);
  return operator === ":" && (/^[a-z_]+$/.test(text) || (/^(?:[A-Z][a-z]+){3,9}$/.test(text) && !isType));
}

/** The name of a field where its value should be, as in a form's labels: `"password": "Password"`. */
const isLabel = (text: string): boolean =>
  /^(?:(?:new|old|current|user|the)[_ -]?)?(?:password|passwd|token|api[_ -]?key|(?:access|refresh)[_ -]?token|client[_ -]?secret)$/i.test(
    text,
  );

/** Whether the separator is also common between two things that are not a name and its value. */
function isLoose({ form, name, operator, isTight, meaning }: Place, { quote }: Value): boolean {
  if (form === "space")
    return !(meaning.kind === "password" && (/^--|^requirepass$/.test(name) || (quote && name === "PASSWORD")));
  return form === "argument" || form === "comparison" || (isTight && operator === ":" && !quote);
}

/** Rules out the text after a name that is syntax and no value. A mask there would also break JSON. */
function canBeValue(place: Place, { text, quote, endedBy }: Value): boolean {
  if (place.form === "element") return !quote && (endedBy === "<" || looksGenerated(text));
  if (!quote) {
    if (isJsonKey(place)) return /^\d+$/.test(text) || !/^(?:true|false|null|[-\d[{])/.test(text);
    // A path or an ARN, as in `/etc/passwd: …` and `…:secret:name`.
    if (place.operator === ":" && (place.before === "/" || (place.before === ":" && place.isTight))) return false;
    return !text.startsWith("-") || isParameter(place) || looksGenerated(text);
  }
  if (quote === place.closingQuote) return true;
  // The quote may end a string that holds the name, as in `input("Password: ")`.
  if (/^[\s,:\]}]/.test(text)) return false;
  const isClosed = endedBy === "more" || /["'`]/.test(endedBy);
  return (isClosed && !/^[);.+%>]/.test(text)) || (looksLikePassword(text) && !/[()]/.test(text));
}
