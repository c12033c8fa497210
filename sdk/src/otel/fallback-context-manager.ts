import type { Context } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "./library.ts";

/**
 * The context manager for an application that has none. On Node 20 the first call of `with` turns on async hooks, which
 * slow every later promise in the process, so the SDK itself only calls `withSync`.
 */
export class FallbackContextManager extends AsyncLocalStorageContextManager {
  #syncContext: Context | undefined;

  /** Like `with`, but the context does not propagate to asynchronous work that `work` starts. */
  withSync<Result>(context: Context | undefined, work: () => Result): Result {
    const before = this.#syncContext;
    this.#syncContext = context;
    try {
      return work();
    } finally {
      this.#syncContext = before;
    }
  }

  override active(): Context {
    return this.#syncContext ?? super.active();
  }

  override with<Args extends unknown[], Work extends (...args: Args) => ReturnType<Work>>(
    context: Context,
    work: Work,
    self?: ThisParameterType<Work>,
    ...args: Args
  ): ReturnType<Work> {
    if (!this.#syncContext) return super.with(context, work, self, ...args);
    return this.withSync(undefined, () => super.with(context, work, self, ...args));
  }
}
