import { isUtf8 } from "node:buffer";
import { printParseErrorCode, visit } from "jsonc-parser";
import { quoteLongNumbers } from "../../src/input/exact-numbers.ts";

export const NOT_UTF8 = "this is not UTF-8: save the file in that encoding";

const NOT_A_NUMBER = /\\.|"|NaN|-?Infinity/g;
const SYNTAX_ERRORS: Record<string, string> = {
  InvalidSymbol: "expected a JSON value, such as text in double quotes",
  InvalidNumberFormat: "a number is malformed",
  UnexpectedEndOfNumber: "a number is malformed",
  PropertyNameExpected: "expected a key in double quotes",
  ValueExpected: "expected a value",
  ColonExpected: "expected a colon",
  CommaExpected: "expected a comma",
  CloseBraceExpected: "expected a closing }",
  CloseBracketExpected: "expected a closing ]",
  EndOfFileExpected: "expected the end of the value",
  InvalidCommentToken: "comments are not allowed",
  UnexpectedEndOfString: "a text has no closing quote",
  InvalidUnicode: "a text has a malformed escape",
  InvalidEscapeCharacter: "a text has a malformed escape",
  InvalidCharacter: "a text has a tab or another control character",
};

export class JsonSyntaxError extends Error {
  /** How many lines after the value's first line the error is. */
  readonly linesDown: number;

  constructor(problem: string, linesDown: number) {
    super(`not valid JSON: ${problem}`);
    this.linesDown = linesDown;
  }
}

/** Long numbers become text, so that no digit is lost. Python's bare `NaN` and `Infinity` become null. */
export function parseJsonValue(bytes: Buffer): unknown {
  if (!isUtf8(bytes)) throw new Error(NOT_UTF8);
  const text = withoutNaN(bytes.toString());
  try {
    return JSON.parse(quoteLongNumbers(text));
  } catch (error) {
    throwSyntaxError(text);
    throw error;
  }
}

function withoutNaN(json: string): string {
  if (!/NaN|Infinity/.test(json)) return json;
  let isInString = false;
  return json.replace(NOT_A_NUMBER, (token) => {
    if (token === '"') isInString = !isInString;
    return isInString || token === '"' || token[0] === "\\" ? token : "null";
  });
}

/** `JSON.parse` gives no position for many errors, so a second parser finds it. */
function throwSyntaxError(json: string): void {
  const onError = (code: number, offset: number, _length: number, line: number) => {
    const problem = SYNTAX_ERRORS[printParseErrorCode(code)] ?? "the syntax is wrong";
    const near = json.slice(offset, offset + 20).split(/[\r\n]/)[0];
    throw new JsonSyntaxError(near ? `${problem}, at ${near}` : `${problem}, but the value ends here`, line);
  };
  visit(json.trimEnd(), { onError }, { disallowComments: true });
}
