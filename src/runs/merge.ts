import type { ErrorReport } from "../contract/error-classes.ts";

/** `main`, with its gaps filled from `other`. */
export function filled<Fields extends object>(main: Fields, other: Partial<Fields> | undefined): Fields {
  const merged = { ...main };
  for (const key in other) merged[key] ??= other[key] as Fields[typeof key];
  return merged;
}

/** Two reports of one failure: a wrapper often has the wording, and a client the code and status. */
export function mergedError(main: ErrorReport | undefined, other: ErrorReport | undefined): ErrorReport | undefined {
  if (!main || !other) return main ?? other;
  return {
    ...filled(main, other),
    type: main.type || other.type,
    message: main.message || other.message,
  };
}
