import { UserError } from "../../src/input/errors.ts";
import { type Attributes, parseJson } from "../../src/otlp/attributes.ts";

export class Unplayable extends UserError {
  constructor(reason: string) {
    super(`this run cannot be replayed: ${reason}`);
  }
}

export const NO_CONTENT = "it has expired, or the collector drops content";

/** The marks that the SDK and the collector leave. */
const CUT = /… \[cut\]|\[cut: (?:\d+ characters|nested)/;
const LEFT_OUT = /\[\d+ bytes omitted\]|\[blob: |"\[circular\]"/;
/** The SDK cuts a text at this length with no mark. */
const LONGEST = 2_000_000;

/** An attribute that was recorded whole. What the replay hands to the agent must also have kept its files. */
export function wholeText(attributes: Attributes, key: string, use: "compared" | "handed out"): string | undefined {
  const text = attributes.text(key);
  if (text === undefined) return undefined;
  if (CUT.test(text) || text.length === LONGEST) throw new Error(`${key} was cut short`);
  if (use === "handed out" && LEFT_OUT.test(text)) throw new Error(`binary or circular data was left out of ${key}`);
  return text;
}

export function wholeJson(attributes: Attributes, key: string, use: "compared" | "handed out"): unknown {
  const text = wholeText(attributes, key, use);
  const value = text === undefined ? undefined : parseJson(text);
  if (text !== undefined && value === undefined) throw new Error(`${key} is not whole JSON: it was cut or masked`);
  return value;
}
