/** Shorter numbers always survive a 64-bit float. */
const LONG_NUMBER = /[\d.]{16}/;
const TOKEN = /\\.|"|-?\d[\d.eE+-]*/g;

const wouldBeRounded = (number: string): boolean =>
  LONG_NUMBER.test(number) && !/e/i.test(number) && String(Number(number)) !== number;

/**
 * Puts quotes around each number of a JSON text whose digits `JSON.parse` would change. Node 20 does not give a reviver
 * the source of a number, so this has to happen before parsing.
 *
 *     quoteLongNumbers("[1, 2603192927274642682]") // [1, "2603192927274642682"]
 */
export function quoteLongNumbers(json: string): string {
  if (!LONG_NUMBER.test(json)) return json;
  let isInString = false;
  return json.replace(TOKEN, (token) => {
    if (token === '"') isInString = !isInString;
    return !isInString && wouldBeRounded(token) ? `"${token}"` : token;
  });
}
