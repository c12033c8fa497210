/**
 * Every copy of the OpenTelemetry API keeps its providers in one global object. A slot can be registered only once, and
 * after the first registration only that exact API version may register anything else. The SDK therefore never
 * registers. A proxy returns the SDK's fallback to code that reads an empty slot, and shows the slot as empty to code
 * that registers.
 */
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import type { ContextManager, TracerProvider } from "@opentelemetry/api";
import { warn } from "../warn.ts";

interface Registry {
  version?: string;
  trace?: TracerProvider;
  context?: ContextManager;
}

const KEY = Symbol.for("opentelemetry.js.api.1");
/** A copy of the API reads only a registry of its own minor version or a later one. */
const READABLE_BY_ALL = "1.999.0";

/** What the application has registered since the fallbacks were installed. */
let registered: Registry | undefined;

const registry = (): Registry | undefined => Reflect.get(globalThis, KEY);

/** The application's context manager, or else the fallback. It is read directly, to skip the API's version check. */
export const appContextManager = (): ContextManager | undefined => registry()?.context;

export const appProvider = (): TracerProvider | undefined => (registered ?? registry())?.trace;

/** `defaultVersion` is assumed when the version of the API that registers cannot be found, as in a bundle. */
export function installFallbacks(fallbacks: Required<Omit<Registry, "version">>, defaultVersion: string): void {
  const slots: Registry = { ...registry() };
  let attempt: { isRefused: boolean } | undefined;

  const proxy = new Proxy(slots, {
    get(_, slot: keyof Registry) {
      if (slot !== "version") return slots[slot] ?? (attempt ? undefined : fallbacks[slot]);
      if (attempt) attempt.isRefused = true;
      return attempt || slots.trace ? slots.version : READABLE_BY_ALL;
    },
    set(_, slot, value) {
      if (attempt) attempt.isRefused = false;
      return Reflect.set(slots, slot, value);
    },
  });

  // To read a slot, the API only gets the global. To register, it assigns the global, compares versions, and then fills
  // the slot. An assignment therefore marks the start of a registration.
  Object.defineProperty(globalThis, KEY, {
    configurable: true,
    get() {
      attempt = undefined;
      return proxy;
    },
    set(value: unknown) {
      if (value !== proxy) {
        registered = undefined;
        Object.defineProperty(globalThis, KEY, { value, configurable: true, writable: true });
        return;
      }
      const current = { isRefused: false };
      const isFirst = slots.version === undefined;
      if (isFirst) slots.version = callerVersion() ?? defaultVersion;
      attempt = current;
      if (isFirst) queueMicrotask(() => current.isRefused && warnOfOrder());
    },
  });
  registered = slots;
}

function callerVersion(): string | undefined {
  const frame = /(?:file:\/\/|\/|[A-Z]:\\)[^()\n]*?@opentelemetry[\\/]api[\\/]/.exec(new Error().stack ?? "")?.[0];
  try {
    const manifest = `${frame?.startsWith("file:") ? fileURLToPath(frame) : frame}package.json`;
    return frame && JSON.parse(readFileSync(manifest, "utf8")).version;
  } catch {
    return undefined;
  }
}

function warnOfOrder(): void {
  const problem =
    "your OpenTelemetry set-up could not register, because its @opentelemetry/api version differs from the SDK's";
  warn("order", `${problem}. Start it before you import @runlight/sdk/register.`);
}
