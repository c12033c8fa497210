/** Keys under which calls and results are equal if they differ only in formatting. */
import type { ToolCallInfo } from "../../context/tool-calls.ts";
import { canonicalJson, isObject } from "../../text/json.ts";
import { mapKey } from "../../text/matching.ts";

/** A short result often repeats the arguments as they were written, as in `No match for "Red  Shoes"`. */
const MAX_ECHO_LENGTH = 200;

const withoutFormatting = (text: string): string =>
  text.toLowerCase().replace(/\\[nrt]|[\s"'`\\]|[;.?!](?=\s{0,9}(?:"|$))/g, "");

export function callKey(call: ToolCallInfo): string {
  const given = call.arguments;
  const text = call.step.arguments ?? "";
  // The spacing of a file or a document is its content, so a write that changes only that is a new write.
  if (call.effect === "write" && call.succeeded && /\\n|\n\s*[^\s"}\]]/.test(text.slice(0, 2000)))
    return call.signature;
  const present = isObject(given) ? Object.fromEntries(Object.entries(given).filter(([, one]) => one !== null)) : given;
  return mapKey(`${call.step.name}\0${withoutFormatting(present === undefined ? text : canonicalJson(present))}`);
}

export const resultKey = (result: string): string =>
  result.length <= MAX_ECHO_LENGTH ? result.toLowerCase().replace(/[\s"'`]/g, "") : mapKey(result);
