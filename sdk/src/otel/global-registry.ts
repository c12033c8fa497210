/**
 * Every copy of the OpenTelemetry API keeps its providers in one global object. The first to register owns a slot for
 * good, and only that exact API version may register anything else. So we never register. We lend our provider and
 * context manager to whoever reads an empty slot, and look empty to whoever comes to fill it.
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

/** What the application has registered since we began to lend. */
let registered: Registry | undefined;

const registry = (): Registry | undefined => Reflect.get(globalThis, KEY);

/** The application's or ours, whichever is in force. It is read directly, whatever its version. */
export const appContextManager = (): ContextManager | undefined => registry()?.context;

export const appProvider = (): TracerProvider | undefined => (registered ?? registry())?.trace;

/** `guess` is the API version to expect where the one that registers cannot be told, as in a bundle. */
export function lend(lent: Required<Omit<Registry, "version">>, guess: string): void {
  const own: Registry = { ...registry() };
  let attempt: { isRefused: boolean } | undefined;

  const shown = new Proxy(own, {
    get(_, slot: keyof Registry) {
      if (slot !== "version") return own[slot] ?? (attempt ? undefined : lent[slot]);
      if (attempt) attempt.isRefused = true;
      return attempt || own.trace ? own.version : READABLE_BY_ALL;
    },
    set(_, slot, value) {
      if (attempt) attempt.isRefused = false;
      return Reflect.set(own, slot, value);
    },
  });

  // Reading a slot only gets the global. Registering first assigns it, then compares versions, then fills the slot.
  Object.defineProperty(globalThis, KEY, {
    configurable: true,
    get() {
      attempt = undefined;
      return shown;
    },
    set(value: unknown) {
      if (value !== shown) {
        registered = undefined;
        Object.defineProperty(globalThis, KEY, { value, configurable: true, writable: true });
        return;
      }
      const current = { isRefused: false };
      const isFirst = own.version === undefined;
      if (isFirst) own.version = callerVersion() ?? guess;
      attempt = current;
      if (isFirst) queueMicrotask(() => current.isRefused && warnOfOrder());
    },
  });
  registered = own;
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
  const problem = "your OpenTelemetry set-up could not register, because its API version differs from ours";
  warn("order", `${problem}. Start it before you import @runlight/sdk/register.`);
}
