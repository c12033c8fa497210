/** Values on the lines after their name, where a formatter, a shell's continuation or a YAML list has put them. */
import { MARGIN, NEWLINE, QUOTE, SPACE } from "./escapes.ts";
import { endsLine, isSecretAt, type Place } from "./places.ts";
import { endOf, matchAt } from "./rule.ts";
import { looksGenerated } from "./value-shapes.ts";
import { readValue, type Value } from "./values.ts";

/** The margin must end in white space, or it would take the digits that a secret starts with. */
const LINE_START = String.raw`${SPACE}{0,8}\\?${NEWLINE}(?<margin>${MARGIN}(?<=[ \t]|\\t))?`;
const FIRST_LINE = new RegExp(`(?<bracket>\\()?${LINE_START}`, "y");
const NEXT_LINE = new RegExp(LINE_START, "y");
const AFTER_KEY = new RegExp(`${QUOTE}${SPACE}{0,8}[:=]`, "y");

/** `at` is the position after the name's separator. Returns nothing if the line goes on there. */
export function readNextLines(text: string, at: number, place: Place): Value[] | undefined {
  const isFlag = place.form === "space" && place.name.startsWith("--");
  let line = place.form === "assignment" || place.form === "pair" || isFlag ? matchAt(FIRST_LINE, text, at) : null;
  if (!line) return undefined;
  const isInBrackets = line.groups?.bracket !== undefined;
  const isItem = (match: RegExpExecArray | null) => match?.groups?.margin?.endsWith("- ") === true;
  const isList = isItem(line);

  // The next line is more often another entry or a statement, so a plain word there is no secret.
  const isSecret = (value: Value): boolean => {
    if (!isSecretAt(place, value, text)) return false;
    if (value.quote) return !matchAt(AFTER_KEY, text, value.end) && !value.text.startsWith(" ");
    if (!looksGenerated(value.text) || /^[\w.-]+=[^=]|^[A-Z\d_]+=$|[([]/.test(value.text)) return false;
    return isFlag || value.endedBy === "more" || endsLine(text, value.end);
  };
  const values: Value[] = [];
  while (line) {
    const value = readValue(text, endOf(line), { delimiters: " " }, isSecret);
    if (!value) break;
    values.push(value);
    line = matchAt(NEXT_LINE, text, value.quote ? value.after : value.end);
    if (!isInBrackets && !(isList && isItem(line))) break;
  }
  return values;
}
