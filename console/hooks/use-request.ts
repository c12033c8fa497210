import { useEffect, useLayoutEffect, useState } from "preact/hooks";
import { RequestError } from "../api.ts";
import { currentHref } from "../state/location.ts";
import { reportStale } from "../state/stale-requests.ts";

export interface RequestState<Value> {
  /** The last value stays while the next one loads, so that a refresh does not flicker, and after a failed refresh. */
  value?: Value;
  /** Why there is no value. */
  error?: string;
  /** The last refresh failed, so the value is old. The banner at the top of the page says so, and why. */
  isStale?: boolean;
  loading: boolean;
  retry(): void;
}

/** What a request asked for. */
interface Subject {
  inputs: string;
  href: string;
}

interface Result<Value> {
  key?: string;
  loaded?: Subject & { value: Value; at: number };
  failure?: string;
}

/**
 * The address holds all that the user chose. If only the inputs have changed, then the clock or the Refresh button
 * changed them.
 */
const isRefresh = (before: Subject, now: Subject): boolean => before.inputs === now.inputs || before.href === now.href;

/** An old value is dropped if it answers another question, such as other filters, or if what it shows was deleted. */
function afterFailure<Value>({ loaded }: Result<Value>, subject: Subject, error: Error): Result<Value> {
  const isGone = error instanceof RequestError && error.status === 404;
  const keeps = loaded?.value && isRefresh(loaded, subject) && !isGone;
  return { loaded: keeps ? loaded : undefined, failure: error.message };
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
  const [result, setResult] = useState<Result<Value>>({});
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    const subject = { inputs: JSON.stringify(inputs), href: currentHref({}) };
    load(signal).then(
      (value) => signal.aborted || setResult({ key, loaded: { ...subject, value, at: Date.now() } }),
      (error: Error) => signal.aborted || setResult((last) => ({ key, ...afterFailure(last, subject, error) })),
    );
    return () => controller.abort();
  }, [key]);

  const { loaded, failure } = result;
  const loading = result.key !== key;
  const retry = () => setTries((count) => count + 1);
  useEffect(() => {
    if (!loading) retry();
  }, [tick]);
  useLayoutEffect(() => {
    if (loaded && failure !== undefined) return reportStale({ loadedAt: loaded.at, reason: failure, retry });
  }, [loaded, failure]);
  return loaded
    ? { value: loaded.value, isStale: failure !== undefined, loading, retry }
    : { error: failure, loading, retry };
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
