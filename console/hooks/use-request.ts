import { useEffect, useState } from "preact/hooks";

export interface RequestState<Value> {
  /** The last value stays while the next one loads, so that a refresh does not flicker. An error removes it. */
  value?: Value;
  error?: string;
  loading: boolean;
  retry(): void;
}

/**
 * Calls `load` whenever `inputs` change, and aborts the request that was in flight.
 * A change of `tick` also reloads, but is skipped while a request is in flight, so that a slow one can finish.
 */
export function useRequest<Value>(
  load: (signal: AbortSignal) => Promise<Value>,
  inputs: unknown[],
  tick = 0,
): RequestState<Value> {
  const [tries, setTries] = useState(0);
  const key = JSON.stringify([inputs, tries]);
  const [result, setResult] = useState<{ key?: string; value?: Value; error?: string }>({});
  useEffect(() => {
    const controller = new AbortController();
    load(controller.signal).then(
      (value) => controller.signal.aborted || setResult({ key, value }),
      (error: Error) => controller.signal.aborted || setResult({ key, error: error.message }),
    );
    return () => controller.abort();
  }, [key]);

  const loading = result.key !== key;
  const retry = () => setTries(tries + 1);
  useEffect(() => {
    if (!loading) retry();
  }, [tick]);
  return { value: result.value, error: result.error, loading, retry };
}

/** A counter that rises at an interval while the tab is visible, and when it becomes visible. Null stops it. */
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
