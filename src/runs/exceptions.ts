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
  const namesType = other.type !== "" && (error.type === other.type || error.message.startsWith(other.type));
  if (!isSame && !(namesType && other.type !== "Error" && other.type !== "Exception")) return error;
  return {
    ...error,
    type: error.type || other.type,
    message: error.message || other.message,
    exception: other.exception,
  };
}

/**
 * A failed span without a stack takes the exception that was logged in it, or that of a failed span below it, if the
 * two report the same failure. A logged exception never fails a span, because applications also log those that they handle.
 * `nodes` must have parents before their children, and siblings in order of time.
 */
export function passExceptionsUp(nodes: Linked[]): void {
  for (let i = nodes.length - 1; i >= 0; i--) {
    const { observation, parent } = nodes[i] as Linked;
    const error = parent?.observation.error;
    if (!parent || !error || error.exception?.stack) continue;
    const completed = withExceptionOf(error, observation.logged ?? observation.error);
    if (completed !== error) parent.observation = { ...parent.observation, error: completed };
  }
}
