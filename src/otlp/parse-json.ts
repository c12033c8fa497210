import { DecodeError, MAX_ITEMS, TooLargeError } from "./batch.ts";

/** This cannot match inside a JSON string, because quotes are escaped there. */
const LONG_NUMBER = /(UnixNano"\s*:\s*|"intValue"\s*:\s*)(-?\d{16,20})(?![\d.eE])/g;
/** Each attribute is two JSON objects. */
const MAX_CONTAINERS = 2 * MAX_ITEMS;
const [QUOTE, BACKSLASH, BRACE, BRACKET] = Buffer.from('"\\{[');

/** Parses an OTLP request without rounding the 64-bit integers that were sent as numbers. */
export function parseRequest(body: Buffer): unknown {
  if (body.length > MAX_CONTAINERS && countContainers(body) > MAX_CONTAINERS) {
    throw new TooLargeError(`more than ${MAX_ITEMS} values in one request`);
  }
  const text = body.toString().replace(/^\uFEFF/, "");
  try {
    return text.trim() === "" ? {} : JSON.parse(text.replace(LONG_NUMBER, '$1"$2"'));
  } catch (error) {
    throw new DecodeError(`not valid JSON: ${(error as Error).message}`);
  }
}

/** `JSON.parse` needs dozens of bytes for each object, so objects and arrays are counted before parsing. */
function countContainers(body: Buffer): number {
  let containers = 0;
  let inString = false;
  for (let i = 0; i < body.length; i++) {
    const byte = body[i];
    if (byte === QUOTE) inString = !inString;
    else if (byte === BACKSLASH) i++;
    else if (!inString && (byte === BRACE || byte === BRACKET)) containers++;
  }
  return containers;
}
