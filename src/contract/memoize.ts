const MOST_NAMES = 10_000;
const LONGEST_NAME = 200;

/** Remembers a pure function of a name. Names repeat from span to span, and the memory starts over if they do not. */
export function memoizeByName<Result extends NonNullable<unknown>>(
  compute: (name: string) => Result,
): (name: string) => Result {
  const known = new Map<string, Result>();
  return (name) => {
    let result = known.get(name);
    if (result === undefined) {
      result = compute(name);
      if (known.size === MOST_NAMES) known.clear();
      if (name.length <= LONGEST_NAME) known.set(name, result);
    }
    return result;
  };
}
