/**
 * Makes a task run once at a time. Calls that come during a run share the next one, so each caller gets a run that began
 * after its call.
 */
export function coalesce(task: () => Promise<void>): () => Promise<void> {
  let last: Promise<void> = Promise.resolve();
  let waiting: Promise<void> | undefined;
  const start = () => {
    waiting = undefined;
    return task();
  };
  return () => {
    waiting ??= last = last.then(start, start);
    return waiting;
  };
}
