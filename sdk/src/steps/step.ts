import { RUNLIGHT } from "../../../src/contract/attributes.ts";
import { errorReportOf, errorStacksOf, isAbort } from "../error-report.ts";
import { type OpenSpan, trackOpenSpan, untrackOpenSpan } from "../tracing/open-spans.ts";
import type { Span } from "../tracing/span.ts";
import { safely } from "../warn.ts";

/** Ends the span of a `run`, `tool` or `route` once: when its function settles, or when the process exits. */
export class StepSpan implements OpenSpan {
  readonly #span: Span;
  readonly #beforeEnd: () => void;
  #isEnded = false;

  /** `beforeEnd` runs last, and can still write to the span. */
  constructor(span: Span, beforeEnd: () => void = () => {}) {
    this.#span = span;
    this.#beforeEnd = beforeEnd;
    trackOpenSpan(this);
  }

  end(mark?: (span: Span) => void): void {
    if (this.#isEnded) return;
    this.#isEnded = true;
    untrackOpenSpan(this);
    safely(() => mark?.(this.#span));
    safely(this.#beforeEnd);
    safely(() => this.#span.end());
  }

  fail(error: unknown): void {
    this.end((span) => {
      if (isAbort(error)) return span.set(RUNLIGHT.cancelled, true);
      span.fail(errorReportOf(error));
      span.recordException(errorStacksOf(error));
    });
  }

  cancel(): void {
    this.end((span) => span.set(RUNLIGHT.cancelled, true));
  }

  interrupt(crash: Error | undefined): void {
    if (crash) this.fail(crash);
    else this.cancel();
  }
}
