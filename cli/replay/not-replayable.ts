import { UserError } from "../../src/input/errors.ts";
import { type Attributes, parseJson } from "../../src/otlp/attributes.ts";

export class NotReplayableError extends UserError {
  constructor(reason: string) {
    super(`this run cannot be replayed: ${reason}`);
  }
}

export const NO_CONTENT = "it has expired, or the collector drops content";

/** The marks that the SDK and the collector leave. */
const TRUNCATED = /… \[cut\]|\[cut: (?:\d+ characters|nested)/;
const OMITTED = /\[\d+ bytes omitted\]|\[blob: |"\[circular\]"/;
/** The SDK cuts a text at this length with no mark. */
const SDK_MAX_LENGTH = 2_000_000;

/** An attribute that was recorded whole. What the replay hands to the agent must also have kept its files. */
export function completeText(attributes: Attributes, key: string, use: "compared" | "handed out"): string | undefined {
  const text = attributes.text(key);
  if (text === undefined) return undefined;
  if (TRUNCATED.test(text) || text.length === SDK_MAX_LENGTH) throw new Error(`${key} was cut short`);
  if (use === "handed out" && OMITTED.test(text)) throw new Error(`binary or circular data was left out of ${key}`);
  return text;
}

export function completeJson(attributes: Attributes, key: string, use: "compared" | "handed out"): unknown {
  const text = completeText(attributes, key, use);
  const value = text === undefined ? undefined : parseJson(text);
  if (text !== undefined && value === undefined) throw new Error(`${key} is not whole JSON: it was cut or masked`);
  return value;
}
