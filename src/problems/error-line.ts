/** Finds the one line that says what went wrong, in a text that may be a JSON body, a traceback or a command's output. */
import { stripVTControlCharacters } from "node:util";

/** Of a longer text, the start and the end are read. */
const EDGE_LENGTH = 2000;
const MAX_LINE_LENGTH = 500;
const MAX_DEPTH = 3;

export const SOUNDS_LIKE_ERROR =
  /(?:error|exception)s?\b|\b(?:fatal|fail(?:s|ed|ure)?|cannot|can't|couldn't|unable|not|no such|invalid|illegal|bad|denied|refused|rejected|missing|unknown|unexpected|unrecognized|unsupported|unterminated|undefined|never|must|exists|exceed\w{0,3}|insufficient|expired|timed out|timeout|killed|aborted|panic|segmentation fault|extra operand|is a directory|no \w{1,20} (?:named|found))\b|^E: |错误|失败|エラー|失敗/i;
/** These lines can contain the words above without being the error. */
const ASIDE =
  /^(?:warn(?:ing)?|hint|note|info|debug|usage|try|at|file "|raise|>|[+-] )\W|\w{1,40}Warning: |\b(?:no|0) (?:errors?|issues|failed)\b/i;
/** Lines with which a harness frames a command's output. */
const FRAME =
  /^(?:(?:exit(?:ed with)? (?:code|status)|return ?code):? -?\d{1,3}\.?|(?:std(?:err|out)|output):|[-=_*~^ ]{3,200})$/i;
const TAG = /<returncode>-?\d{1,3}<\/returncode>|<\/?(?:tool_use_error|error|output(?:_head|_tail)?|stdout|stderr)>/g;
const HARNESS_NOTE = /<warning>[^<]{0,1000}<\/warning>/g;
const EXIT_CODE = /(?:<returncode>|\bexit(?:ed with)? (?:code|status):? |"(?:exit_?code|returncode)": ?)(-?\d{1,3})/i;
const PYTHON_EXCEPTION =
  /^(?:E {2,8})?([A-Za-z_][\w.]{0,100}(?:Error|Exception|Exit|Interrupt|NotExist|NotFound)(?::.*)?)$/;

/** The fields of a JSON body or a Python dictionary that hold the error's text, best first, and those that hold its code. */
const field = (names: string, value: string): RegExp =>
  new RegExp(String.raw`["'\s(](?:${names})["']?(?:: ?|=)${value}`, "i");
const TEXT = String.raw`(?:"((?:[^"\\]|\\.){1,1000})|'((?:[^'\\]|\\.){1,1000}))`;
const MESSAGE_FIELDS = [
  "(?:error_?)?(?:message|msg)",
  "error_description|details?|reason",
  "errors?|stderr",
  "text|title|description|output|result",
].map((names) => field(names, String.raw`\[?${TEXT}`));
const CODE_FIELD = field(
  "(?:error_?)?code|status(?:_?code)?",
  String.raw`["']?([45]\d\d|(?!error|fail)[A-Za-z_.]{3,60})["',}\s]`,
);
const STRUCTURE = /\{\s{0,20}\\?["']|\[?TextContent\(/;

/** Words before a message that say only that it is an error, or where in a script it arose. */
const PREFIXES = [
  /^[\s*❌[]{0,8}(?:(?:tool|mcp|api) )?(?:error|exception|fatal|failed|failure)(?: (?:executing|calling|running|invoking|in) tool \S{1,100}?)?(?:\]:?| ?[:!]| -) ?/i,
  /^an? (?:unexpected )?error (?:has )?occurred(?: while running the tool\. Please try again\.|:) ?/i,
  /^(?:\S{0,40}\/)?(?:ba|z|da)?sh: (?:(?:-c|eval): )?(?:(?:line )?\d{1,6}: )?/,
  /^.{0,300}?: -c: line \d{1,6}: /,
];
/** `KeyError: 'the order is missing'`, `ToolError("…")`: here the quotes hold the message and not a value in it. */
const QUOTED_MESSAGE = /^(?:([\w.]{1,100})(?:: |\())?(["'])(.{1,500})\2,?\)?$/;
/** Libraries whose quotes hold the fault itself, which must not be left out as a value that varies. */
const QUOTED_FAULTS: [pattern: RegExp, unquoted: string][] = [
  // httpx: `Client error '404 Not Found' for url …`
  [/\berror '([45]\d\d [^']{1,60})'/, "error $1"],
  // Python's MySQL drivers: `(2006, 'MySQL server has gone away')`
  [/\((\d{4}), (["'])(.{1,450})\2\)$/, "error $1: $3"],
  // urllib3: `(Caused by NewConnectionError('<… object at 0x7f…>: Connection refused'))`
  [/\(Caused by (\w{1,60})\((?:<[^>]{1,100}>, )?(["'])(?:<[^>]{1,100}>: )?(.{1,300})\2\)\)$/, "(caused by $1: $3)"],
];
const QUOTED_CODE = /(?<=\b(?:error|code|reason):? )(["'])([a-z]{1,20}(?:_[a-z]{1,20}){1,6})\1/;
/** Node's `exec` names the command on the first line, and the command's own error follows. */
const FAILED_COMMAND = /^(?:Error: )?Command failed\b/;
const BEFORE_BODY = /\brespon(?:ded|se)(?: with| body)?:\s{0,4}$/i;
/** Advice after the error varies with the input, as a list of valid choices does. */
const ADVICE =
  /(?:[.,;!?]| -) \(?(?:did you mean|maybe you meant|perhaps you|(?:please )?try\b|please |see |for (?:more|further) |(?:the )?(?:available|valid|allowed|supported|possible) [\w ]{1,30}(?::| are)|note: |current working directory).*/i;

export function errorLine(text: string, depth = 0): string {
  const edges = text.length > 2 * EDGE_LENGTH ? `${text.slice(0, EDGE_LENGTH)}\n${text.slice(-EDGE_LENGTH)}` : text;
  const plain = stripVTControlCharacters(edges).replace(HARNESS_NOTE, "");
  const inner = depth < MAX_DEPTH ? messageInStructure(plain, depth) : undefined;
  if (inner !== undefined) return inner;

  const lines = plain
    .replace(TAG, "\n")
    .split(/[\r\n]/)
    .map((line) => line.trim().slice(0, MAX_LINE_LENGTH))
    .filter((line) => line !== "" && !FRAME.test(line));
  const line = tidied(chooseLine(lines));
  const exitCode = EXIT_CODE.exec(plain)?.[1];
  return line || (exitCode === undefined ? "" : `exit code ${exitCode}`);
}

function messageInStructure(text: string, depth: number): string | undefined {
  const start = text.slice(0, MAX_LINE_LENGTH).search(STRUCTURE);
  const lead = text.slice(0, Math.max(0, start));
  if (start < 0 || (lead.trim().includes("\n") && !BEFORE_BODY.test(lead))) return undefined;
  const body = text.slice(start);
  for (const pattern of MESSAGE_FIELDS) {
    const [, double, single] = pattern.exec(body) ?? [];
    const message = errorLine(unescaped(double ?? single ?? ""), depth + 1);
    if (!message) continue;
    const code = /\b[45]\d\d\b/.exec(lead)?.[0] ?? CODE_FIELD.exec(body)?.[1];
    return code && !message.includes(code) ? `${code}: ${message}` : message;
  }
  return /\w/.test(lead) ? undefined : CODE_FIELD.exec(body)?.[1];
}

const unescaped = (text: string): string =>
  text.replace(/\\(?:u([\da-f]{4})|(.))/gi, (_, hex?: string, character = "") =>
    hex
      ? String.fromCharCode(Number.parseInt(hex, 16))
      : character === "n"
        ? "\n"
        : character === "t"
          ? " "
          : character,
  );

/** The first error is the cause of those after it. Only Python puts its exception last, below the traceback. */
function chooseLine(lines: string[]): string {
  const [first = "", ...rest] = lines;
  if (FAILED_COMMAND.test(first)) return chooseLine(rest.filter((line) => !FAILED_COMMAND.test(line))) || first;
  const traceback = lines.findIndex((line) => /^(?:Traceback \(most recent|E {2}|File ".{1,300}", line \d)/.test(line));
  const thrown = lines.slice(traceback).findLast((line) => traceback >= 0 && PYTHON_EXCEPTION.test(line));
  if (thrown) return thrown.replace(PYTHON_EXCEPTION, "$1");

  const found = lines.findIndex((line) => SOUNDS_LIKE_ERROR.test(line) && !ASIDE.test(line));
  // Many lines with no error among them are a command's ordinary output, which differs every time.
  const index = found >= 0 || (lines.length > 3 && !/^\S{1,40}: /.test(first)) ? found : 0;
  const [line = "", next = ""] = index < 0 ? [] : lines.slice(index, index + 2);
  if (line === "") return "";
  return line.endsWith(":") || withoutPrefixes(`${line}:`) === "" ? `${line.replace(/:$/, "")}: ${next}` : line;
}

function withoutPrefixes(line: string): string {
  const strip = (text: string) => PREFIXES.reduce((rest, prefix) => rest.replace(prefix, ""), text);
  return strip(strip(line));
}

const withUnquotedFault = (line: string): string =>
  QUOTED_FAULTS.reduce((text, [pattern, unquoted]) => text.replace(pattern, unquoted), line).replace(
    QUOTED_CODE,
    (quoted, _, code: string) => (SOUNDS_LIKE_ERROR.test(code.replaceAll("_", " ")) ? code : quoted),
  );

function tidied(line: string): string {
  let text = withoutPrefixes(withUnquotedFault(line));
  const [, type, quote = "", quoted = ""] = QUOTED_MESSAGE.exec(text) ?? [];
  const isMessage = quoted.includes(" ") && (SOUNDS_LIKE_ERROR.test(quoted) || type !== "KeyError");
  if (isMessage && !quoted.includes(`${quote} `)) text = type ? `${type}: ${quoted}` : quoted;
  return text
    .replace(/[\s\p{Cc}\p{Cf}]+/gu, " ")
    .replace(ADVICE, "")
    .replace(/[ .!:]{1,8}$/, "")
    .toWellFormed();
}
