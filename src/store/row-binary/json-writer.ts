const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;
const COLON = 0x3a;
const POINT = 0x2e;
const ZERO = 0x30;
const [OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] = [0x5b, 0x5d, 0x7b, 0x7d];

const CAPACITY = 256 * 1024;
/** Below this length a loop beats the call into Node's UTF-8 encoder. */
const SHORT_STRING = 64;
/** No character takes more bytes than an escape such as `\u001f`. */
const MAX_BYTES_PER_CHAR = 6;
/** Enough for a number, and for the punctuation around any value. */
const MARGIN = 64;
/** The position that means that the value must be left to `JSON.stringify`. */
const GAVE_UP = -1;

const out = Buffer.allocUnsafeSlow(CAPACITY);
const outView = new DataView(out.buffer);
const unescaped = Buffer.allocUnsafeSlow(CAPACITY);
const unescapedView = new DataView(unescaped.buffer);

/** For each byte that must be escaped, the letter after its backslash. */
const ESCAPES = Uint8Array.from({ length: 256 }, (_, byte) => {
  const json = JSON.stringify(String.fromCharCode(byte));
  return json[1] === "\\" ? json.charCodeAt(2) : 0;
});

/**
 * The UTF-8 of `JSON.stringify(value)`, for plain data. It is valid until the next call. In Node 20 it takes about half
 * the time, because it copies four bytes of text at once and builds no string.
 */
export function jsonBytes(value: object): Buffer {
  const end = writeValue(value, 0);
  return end === GAVE_UP ? Buffer.from(JSON.stringify(value)) : out.subarray(0, end);
}

// Each function writes at `at`, and returns the position after what it wrote.

function writeValue(value: unknown, at: number): number {
  if (at > CAPACITY - MARGIN) return GAVE_UP;
  if (typeof value === "string") return writeString(value, at);
  if (typeof value === "number") return writeNumber(value, at);
  if (typeof value !== "object" || value === null)
    return writeAscii(value === true ? "true" : value === false ? "false" : "null", at);
  return Array.isArray(value) ? writeArray(value, at) : writeObject(value as Record<string, unknown>, at);
}

function writeObject(object: Record<string, unknown>, start: number): number {
  let at = start;
  for (const key in object) {
    const value = object[key];
    if (value === undefined) continue;
    out[at] = at === start ? OPEN_OBJECT : COMMA;
    at = writeString(key, at + 1);
    if (at === GAVE_UP) return GAVE_UP;
    out[at] = COLON;
    at = writeValue(value, at + 1);
    if (at === GAVE_UP || at > CAPACITY - MARGIN) return GAVE_UP;
  }
  if (at === start) out[at++] = OPEN_OBJECT;
  out[at] = CLOSE_OBJECT;
  return at + 1;
}

/** Frozen lists, such as an agent's tool definitions, are shared between records and written only once. */
const frozenLists = new WeakMap<unknown[], Buffer>();

function writeArray(items: unknown[], start: number): number {
  const isShared = items.length > 0 && Object.isFrozen(items);
  const known = isShared && frozenLists.get(items);
  if (known) return start + known.length > CAPACITY - MARGIN ? GAVE_UP : start + known.copy(out, start);

  let at = start;
  for (let index = 0; index < items.length; index++) {
    out[at] = at === start ? OPEN_ARRAY : COMMA;
    at = writeValue(items[index], at + 1);
    if (at === GAVE_UP || at > CAPACITY - MARGIN) return GAVE_UP;
  }
  if (at === start) out[at++] = OPEN_ARRAY;
  out[at++] = CLOSE_ARRAY;
  if (isShared) frozenLists.set(items, Buffer.from(out.subarray(start, at)));
  return at;
}

/** Below this, numbers with three decimals are all different doubles, so those digits are the shortest that are exact. */
const MAX_WITH_DECIMALS = 2 ** 42;

/** Counts, and times in milliseconds, are written digit by digit, because V8 is slow to turn a number into a string. */
function writeNumber(value: number, start: number): number {
  const thousandths = Math.round(value * 1000);
  if (!(value >= 0 && value < MAX_WITH_DECIMALS && thousandths / 1000 === value))
    return writeAscii(JSON.stringify(value), start);
  const millions = Math.floor(value / 1e6);
  const rest = thousandths - millions * 1e9;
  let at = millions > 0 ? writeDigits(millions, 1, start) : start;
  at = writeDigits(rest / 1000, millions > 0 ? 6 : 1, at);
  const decimals = (rest | 0) % 1000;
  if (decimals === 0) return at;
  out[at] = POINT;
  at = writeDigits(decimals, 3, at + 1);
  while (out[at - 1] === ZERO) at--;
  return at;
}

/** Writes the whole part of a number below a billion, padded with zeros to `width`. */
function writeDigits(value: number, width: number, start: number): number {
  let rest = value | 0;
  let digits = 1;
  for (let limit = 10; limit <= rest; limit *= 10) digits++;
  const end = start + Math.max(digits, width);
  for (let at = end - 1; at >= start; at--, rest = (rest / 10) | 0) out[at] = ZERO + (rest % 10);
  return end;
}

function writeAscii(text: string, at: number): number {
  for (let index = 0; index < text.length; index++) out[at + index] = text.charCodeAt(index);
  return at + text.length;
}

function writeString(text: string, start: number): number {
  const { length } = text;
  if (start + length * MAX_BYTES_PER_CHAR > CAPACITY - MARGIN) return GAVE_UP;
  if (length > SHORT_STRING) return writeEscaped(text, start);
  let at = start;
  out[at++] = QUOTE;
  for (let index = 0; index < length; index++) {
    const code = text.charCodeAt(index);
    if (code < 0x20 || code > 0x7f || code === QUOTE || code === BACKSLASH) return writeEscaped(text, start);
    out[at++] = code;
  }
  out[at] = QUOTE;
  return at + 1;
}

function writeEscaped(text: string, start: number): number {
  // UTF-8 cannot hold half of a surrogate pair, which JSON writes as an escape.
  if (!text.isWellFormed()) return GAVE_UP;
  const length = unescaped.write(text);
  // The quote makes the loop stop exactly at the end.
  unescaped[length] = QUOTE;
  let at = start;
  out[at++] = QUOTE;
  for (let from = 0; ; ) {
    const word = unescapedView.getInt32(from, true);
    outView.setInt32(at, word, true);
    const marks = marksOf(word);
    if (marks === 0) {
      from += 4;
      at += 4;
      continue;
    }
    const plain = (31 - Math.clz32(marks & -marks)) >> 3;
    from += plain;
    at += plain;
    if (from === length) return at + 1;
    const byte = unescaped[from++] as number;
    const letter = ESCAPES[byte] as number;
    out[at++] = BACKSLASH;
    out[at++] = letter;
    if (letter === 0x75) at = writeAscii(byte.toString(16).padStart(4, "0"), at);
  }
}

/**
 * Sets the high bit of the first of four bytes that is a control character, a quote or a backslash. Subtracting from a
 * byte that is too small borrows, which sets that bit, and may set those of the later bytes.
 */
function marksOf(word: number): number {
  const controls = (word - 0x20202020) | 0;
  const quotes = ((word ^ 0x22222222) - 0x01010101) | 0;
  const backslashes = ((word ^ 0x5c5c5c5c) - 0x01010101) | 0;
  return (controls | quotes | backslashes) & ~word & 0x80808080;
}
