import type { ErrorReport } from "../contract/error-classes.ts";

/** A copy of `main` in which each missing field is taken from `other`. */
export function withDefaults<Fields extends object>(main: Fields, other: Partial<Fields> | undefined): Fields {
  const merged = { ...main };
  for (const key in other) merged[key] ??= other[key] as Fields[typeof key];
  return merged;
}

/** Merges two reports of one failure. A wrapper often has the message, and the client has the code and the status. */
export function mergeErrors(main: ErrorReport | undefined, other: ErrorReport | undefined): ErrorReport | undefined {
  if (!main || !other) return main ?? other;
  return {
    ...withDefaults(main, other),
    type: main.type || other.type,
    message: main.message || other.message,
  };
}
