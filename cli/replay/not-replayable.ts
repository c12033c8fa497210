import { UserError } from "../../src/input/errors.ts";
import { type Attributes, parseJson } from "../../src/otlp/attributes.ts";

export class NotReplayableError extends UserError {
  constructor(reason: string) {
    super(`this run cannot be replayed: ${reason}`);
  }
}

export const NO_CONTENT = "the content has expired, or the collector is configured not to store content";

/** The markers that the SDK and the collector leave where they truncate or omit content. */
const TRUNCATED = /… \[cut\]|\[cut: (?:\d+ characters|nested)/;
const OMITTED = /\[\d+ bytes omitted\]|\[blob: |"\[circular\]"/;
/** The SDK truncates a text at this length without leaving a marker. */
const SDK_MAX_LENGTH = 2_000_000;

/**
 * Returns an attribute, and throws if it was truncated. A value that is replayed to the agent must also have no omitted
 * data.
 */
export function completeText(attributes: Attributes, key: string, use: "compared" | "replayed"): string | undefined {
  const text = attributes.text(key);
  if (text === undefined) return undefined;
  if (TRUNCATED.test(text) || text.length === SDK_MAX_LENGTH)
    throw new Error(`${key} was truncated when it was recorded`);
  if (use === "replayed" && OMITTED.test(text)) throw new Error(`binary or circular data was left out of ${key}`);
  return text;
}

export function completeJson(attributes: Attributes, key: string, use: "compared" | "replayed"): unknown {
  const text = completeText(attributes, key, use);
  const value = text === undefined ? undefined : parseJson(text);
  if (text !== undefined && value === undefined)
    throw new Error(`${key} is not valid JSON, because it was truncated or masked`);
  return value;
}
