import type { Context } from "@opentelemetry/api";
import { AsyncLocalStorageContextManager } from "./library.ts";

/**
 * The context manager that we lend to an application without one. On Node 20 its first `with` turns on async hooks,
 * which slow every promise of the process from then on. So we never call that ourselves.
 */
export class LentContextManager extends AsyncLocalStorageContextManager {
  #held: Context | undefined;

  /** Like `with`, but the context does not follow what `work` leaves for later. */
  during<Result>(context: Context | undefined, work: () => Result): Result {
    const before = this.#held;
    this.#held = context;
    try {
      return work();
    } finally {
      this.#held = before;
    }
  }

  override active(): Context {
    return this.#held ?? super.active();
  }

  override with<Args extends unknown[], Work extends (...args: Args) => ReturnType<Work>>(
    context: Context,
    work: Work,
    self?: ThisParameterType<Work>,
    ...args: Args
  ): ReturnType<Work> {
    if (!this.#held) return super.with(context, work, self, ...args);
    return this.during(undefined, () => super.with(context, work, self, ...args));
  }
}
