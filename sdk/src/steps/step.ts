import { RUNLIGHT } from "../../../src/contract/attributes.ts";
import { isAbort, reportOf } from "../error-report.ts";
import { began, finished, type Unfinished } from "../tracing/open-spans.ts";
import type { Span } from "../tracing/span.ts";
import { guarded } from "../warn.ts";

/** Ends a helper's span once: when its function settles, or when the process does. */
export class Step implements Unfinished {
  readonly #span: Span;
  readonly #ending: () => void;
  #isOver = false;

  /** `ending` is the last chance to write to the span. */
  constructor(span: Span, ending: () => void = () => {}) {
    this.#span = span;
    this.#ending = ending;
    began(this);
  }

  end(mark?: (span: Span) => void): void {
    if (this.#isOver) return;
    this.#isOver = true;
    finished(this);
    guarded(() => mark?.(this.#span));
    guarded(this.#ending);
    guarded(() => this.#span.end());
  }

  fail(error: unknown): void {
    this.end((span) => (isAbort(error) ? span.set(RUNLIGHT.cancelled, true) : span.fail(reportOf(error))));
  }

  interrupt(crash: Error | undefined): void {
    if (crash) this.fail(crash);
    else this.end((span) => span.set(RUNLIGHT.cancelled, true));
  }
}
