/** Finds the exception of a failed span when another record of the trace holds it. */
import type { ErrorReport } from "../contract/error-classes.ts";
import type { Observation } from "./observation.ts";

interface Linked {
  observation: Observation;
  parent: Linked | undefined;
}

/** Gives `error` the exception of `other` if it has no stack of its own, and both report the same failure. */
export function withExceptionOf(error: ErrorReport, other: ErrorReport | undefined): ErrorReport {
  if (!other?.exception || error.exception?.stack) return error;
  const isSame =
    error.message === "" ||
    (other.message !== "" && (error.message.includes(other.message) || other.message.includes(error.message)));
  return isSame ? adopt(error, other) : error;
}

const adopt = (error: ErrorReport, other: ErrorReport): ErrorReport => ({
  ...error,
  type: error.type || other.type,
  message: error.message || other.message,
  exception: other.exception,
});

/**
 * A failed span without a stack takes the last exception that was logged in it, or that of a failed span below it with
 * the same message. A logged exception never fails a span, because applications also log those that they handle.
 * `nodes` must have parents before their children, and siblings in order of time.
 */
export function passExceptionsUp(nodes: Linked[]): void {
  for (let i = nodes.length - 1; i >= 0; i--) {
    const { observation, parent } = nodes[i] as Linked;
    const error = parent?.observation.error;
    if (!parent || !error || error.exception?.stack) continue;
    const { logged } = observation;
    const completed = logged ? adopt(error, logged) : withExceptionOf(error, observation.error);
    if (completed !== error) parent.observation = { ...parent.observation, error: completed };
  }
}
