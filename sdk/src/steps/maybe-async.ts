/** What `run` and `tool` return: the function's own value, or a plain promise of it. */
export type Returned<Value> = Value extends PromiseLike<infer Inner> ? Promise<Inner> : Value;

export const isThenable = (value: unknown): value is PromiseLike<unknown> =>
  typeof (value as PromiseLike<unknown> | undefined)?.then === "function";

/** Like `then`, but it calls `next` synchronously if the value is not a promise. */
export const andThen = <Value>(value: Value | PromiseLike<Value>, next: (value: Value) => unknown): unknown =>
  isThenable(value) ? Promise.resolve(value).then(next) : next(value);

/** Calls `work` and then `settled`, at once or when its promise settles. Returns and throws what `work` does. */
export function whenSettled(
  work: () => unknown,
  settled: (outcome: { value: unknown } | { error: unknown }) => void,
): unknown {
  const returned = (value: unknown) => {
    settled({ value });
    return value;
  };
  const threw = (error: unknown): never => {
    settled({ error });
    throw error;
  };
  let result: unknown;
  try {
    result = work();
  } catch (error) {
    return threw(error);
  }
  return isThenable(result) ? Promise.resolve(result).then(returned, threw) : returned(result);
}
