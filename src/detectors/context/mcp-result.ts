/** Reads the text out of an MCP tool result. A proxy puts the result of the server behind it inside its own. */
import { isObject, parseJson } from "../text/json.ts";

export interface McpResult {
  /** The first text part of the innermost result. */
  text: string;
  /** True if the result says `isError` at any level. */
  isError: boolean;
}

const MAX_PROXIES = 3;
/** An error message is short, so a longer result is read only if it has the error flag. */
const MAX_UNFLAGGED_LENGTH = 2000;
const MAX_LENGTH = 200_000;
const ERROR_FLAG = /is_?error\\{0,7}"?(?:: ?|=)true/i;
const AS_JSON = /^\s*(?:\{[^[]{0,120}"content": ?)?\[\s*\{\s*"(?:type": ?"text"|text":)/;
/** Python applications often pass `str(result)` to the model. The match ends with the quote that opens the text. */
const AS_PYTHON = /^(?:\w{1,30}\()?(?:meta=[^[]{1,120})?(?:content=)?\[TextContent\(type='text', text=['"]/;
const ESCAPES: Record<string, string> = { n: "\n", r: "\r", t: "\t" };

/** Returns null if the text is not an MCP result, or is a long one that reports no error. */
export function unwrapMcpResult(result: string): McpResult | null {
  if (result.length > MAX_LENGTH) return null;
  if (result.length > MAX_UNFLAGGED_LENGTH && !ERROR_FLAG.test(result.slice(0, 200) + result.slice(-200))) return null;
  let found = unwrapOnce(result);
  for (let depth = 0; found && depth < MAX_PROXIES; depth++) {
    const inner = unwrapOnce(found.text);
    if (!inner) break;
    found = { text: inner.text, isError: found.isError || inner.isError };
  }
  return found;
}

function unwrapOnce(result: string): McpResult | null {
  const head = result.slice(0, 300);
  const opening = AS_PYTHON.exec(head)?.[0];
  if (opening) return fromPython(result, opening.length);
  const value = AS_JSON.test(head) ? parseJson(result) : undefined;
  const parts = isObject(value) ? value.content : value;
  const [part] = Array.isArray(parts) ? parts : [];
  if (!isObject(part) || part.type !== "text" || typeof part.text !== "string") return null;
  return { text: part.text, isError: isObject(value) && (value.isError ?? value.is_error) === true };
}

function fromPython(result: string, start: number): McpResult {
  let end = start;
  while (end < result.length && result[end] !== result[start - 1]) end += result[end] === "\\" ? 2 : 1;
  return {
    text: result.slice(start, end).replace(/\\([nrt\\'"])/g, (_, letter: string) => ESCAPES[letter] ?? letter),
    isError: /\bis_?error=True\)?\s*$/i.test(result.slice(Math.max(end, result.length - 40))),
  };
}
