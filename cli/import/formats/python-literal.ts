import { parseJson } from "../../../src/otlp/attributes.ts";

/** A string, a bracket or a word. Commas and colons are left out, because NumPy prints an array without commas. */
const TOKEN = /'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*"|array\(|dtype=[^)]*|[[\]{}]|[\w.+-]+/gs;
const ESCAPE = /\\(?:x(..)|u(.{4})|U(.{8})|(.))/gs;
const CHARACTERS: Record<string, string> = { n: "\n", r: "\r", t: "\t" };
const WORDS: Record<string, string> = { True: "true", False: "false", None: "null", nan: "null", inf: "null" };

/**
 * Reads a list or a dictionary as Python prints it, which is how pandas writes one into a CSV cell. Any other text gives
 * `undefined`.
 *
 *     parsePythonLiteral("[{'role': 'user', 'name': None}]") // [{ role: "user", name: null }]
 */
export function parsePythonLiteral(text: string): unknown {
  if (!/^[[{]/.test(text)) return undefined;
  const open: { isObject: boolean; items: number }[] = [];
  let json = "";
  for (const [token] of text.matchAll(TOKEN)) {
    if (token === "array(" || token.startsWith("dtype=")) continue;
    const outer = token === "]" || token === "}" ? void open.pop() : open.at(-1);
    if (outer && outer.items++ > 0) json += outer.isObject && outer.items % 2 === 0 ? ":" : ",";
    if (token === "[" || token === "{") open.push({ isObject: token === "{", items: 0 });
    json += /^['"]/.test(token) ? JSON.stringify(unquote(token)) : (WORDS[token] ?? token.replace(/\.$/, ""));
  }
  return parseJson(json);
}

const unquote = (token: string): string =>
  token.slice(1, -1).replace(ESCAPE, (whole, byte, short, long, other) => {
    if (other !== undefined) return CHARACTERS[other] ?? other;
    const code = Number.parseInt(byte ?? short ?? long, 16);
    return code <= 0x10ffff ? String.fromCodePoint(code) : whole;
  });
