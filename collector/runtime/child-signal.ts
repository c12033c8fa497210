import { setMaxListeners } from "node:events";

/**
 * Gives a task a signal that aborts with `parent`, or when the task ends. Hand a long-lived signal to other code only in
 * this way: Node keeps every result of `AbortSignal.any` that has a listener until one of its sources aborts.
 */
export async function withChildSignal<Result>(
  parent: AbortSignal,
  task: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const child = new AbortController();
  const abort = () => child.abort(parent.reason);
  setMaxListeners(0, parent);
  parent.addEventListener("abort", abort);
  if (parent.aborted) abort();
  try {
    return await task(child.signal);
  } finally {
    parent.removeEventListener("abort", abort);
    child.abort();
  }
}
