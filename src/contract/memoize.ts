const MAX_ENTRIES = 10_000;
const MAX_NAME_LENGTH = 200;

/**
 * Memoises a pure function of a name. Names repeat from span to span, so the cache is simply cleared when it is full.
 */
export function memoizeByName<Result extends NonNullable<unknown>>(
  compute: (name: string) => Result,
): (name: string) => Result {
  const cache = new Map<string, Result>();
  return (name) => {
    let result = cache.get(name);
    if (result === undefined) {
      result = compute(name);
      if (cache.size === MAX_ENTRIES) cache.clear();
      if (name.length <= MAX_NAME_LENGTH) cache.set(name, result);
    }
    return result;
  };
}
