import { useEffect, useState } from "preact/hooks";

export interface Request<Value> {
  /** The last answer stays while the next is awaited, so that a refresh does not flicker. An error removes it. */
  value?: Value;
  error?: string;
  loading: boolean;
  retry(): void;
}

/**
 * Asks again whenever `inputs` change, and abandons a request whose answer is no longer wanted.
 * A new `tick` asks again too, but never cuts a slow request short.
 */
export function useRequest<Value>(
  ask: (signal: AbortSignal) => Promise<Value>,
  inputs: unknown[],
  tick = 0,
): Request<Value> {
  const [tries, setTries] = useState(0);
  const key = JSON.stringify([inputs, tries]);
  const [answer, setAnswer] = useState<{ key?: string; value?: Value; error?: string }>({});
  useEffect(() => {
    const abandon = new AbortController();
    ask(abandon.signal).then(
      (value) => abandon.signal.aborted || setAnswer({ key, value }),
      (error: Error) => abandon.signal.aborted || setAnswer({ key, error: error.message }),
    );
    return () => abandon.abort();
  }, [key]);

  const loading = answer.key !== key;
  const retry = () => setTries(tries + 1);
  useEffect(() => {
    if (!loading) retry();
  }, [tick]);
  return { value: answer.value, error: answer.error, loading, retry };
}

/** Counts up at an interval while the tab is in view, and on the return to it. Null stops it. */
export function useTick(everyMs: number | null): number {
  const [tick, setTick] = useState(0);
  useEffect(() => {
    if (everyMs === null) return;
    const advance = () => document.hidden || setTick((count) => count + 1);
    const timer = setInterval(advance, everyMs);
    document.addEventListener("visibilitychange", advance);
    return () => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", advance);
    };
  }, [everyMs]);
  return tick;
}
