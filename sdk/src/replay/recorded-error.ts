import type { Failure } from "./recording.ts";

const BUILT_IN = [Error, TypeError, RangeError, SyntaxError, ReferenceError];

function classNamed(name: string) {
  class Recorded extends Error {
    override name = name;
  }
  return Object.defineProperty(Recorded, "name", { value: name });
}

/** Builds an error with the recorded name, code and message. It is not an instance of the application's own class. */
export function errorOf({ type, message, cause }: Failure): Error {
  const [name = "Error", code] = type.split(" ");
  if (name === "AbortError" || name === "TimeoutError") return new DOMException(message, name);
  const inner = cause === undefined ? undefined : { cause: Object.assign(new Error(cause), code && { code }) };
  const Class = BUILT_IN.find((each) => each.name === name) ?? classNamed(name);
  return Object.assign(new Class(message, inner), code && !inner && { code });
}

/**
 * Whether the failure was thrown by `fetch` or a stream, as opposed to a provider's error code, which never looks like
 * a class name.
 */
export const wasThrown = ({ type }: Failure): boolean => /^(?:(?:[A-Z]\w*)?Error\b|timeout$)/.test(type);
