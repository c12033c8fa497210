import type { ErrorReport } from "../../contract/error-classes.ts";
import type { Exception } from "../../runs/finding.ts";

const MAX_MESSAGE_LENGTH = 1000;

/** The exception behind an error, for its finding. */
export function exceptionOf(error: ErrorReport | null): Exception | undefined {
  if (!error?.exception) return undefined;
  const { type, stack } = error.exception;
  // Python's SDK writes the class before the message in a span's status, without the class's module.
  const prefix = [type, type.slice(type.lastIndexOf(".") + 1)].find((name) => error.message.startsWith(`${name}: `));
  const message = prefix ? error.message.slice(prefix.length + 2) : error.message;
  return { type, message: message.slice(0, MAX_MESSAGE_LENGTH).toWellFormed(), stack };
}
