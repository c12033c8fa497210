import type { Failure } from "./recording.ts";

const BUILT_IN = [Error, TypeError, RangeError, SyntaxError, ReferenceError];

function classNamed(name: string) {
  class Recorded extends Error {
    override name = name;
  }
  return Object.defineProperty(Recorded, "name", { value: name });
}

/** An error with the recorded name, code and message. The application's own classes cannot be made from here. */
export function errorOf({ type, message, cause }: Failure): Error {
  const [name = "Error", code] = type.split(" ");
  if (name === "AbortError" || name === "TimeoutError") return new DOMException(message, name);
  const inner = cause === undefined ? undefined : { cause: Object.assign(new Error(cause), code && { code }) };
  const Class = BUILT_IN.find((each) => each.name === name) ?? classNamed(name);
  return Object.assign(new Class(message, inner), code && !inner && { code });
}

/** Whether `fetch` or a read threw it. A provider's own codes are not written like the name of a class. */
export const wasThrown = ({ type }: Failure): boolean => /^(?:(?:[A-Z]\w*)?Error\b|timeout$)/.test(type);
