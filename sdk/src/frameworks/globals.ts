import { safely } from "../warn.ts";

/** Calls `hook` with a framework's global value, now or when the framework assigns it. Until then it costs nothing. */
export function whenAssigned<Value>(key: symbol, hook: (value: Value) => void): void {
  const existing = Reflect.get(globalThis, key);
  if (existing) {
    hook(existing);
    return;
  }
  Object.defineProperty(globalThis, key, {
    configurable: true,
    get: () => undefined,
    set(value: Value) {
      Object.defineProperty(globalThis, key, { value, configurable: true, writable: true });
      safely(() => hook(value));
    },
  });
}
