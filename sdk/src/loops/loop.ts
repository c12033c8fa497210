import { RUNLIGHT } from "../../../src/contract/attributes.ts";
import type { ErrorReport } from "../../../src/contract/error-classes.ts";
import { errorReportOf } from "../error-report.ts";
import { type OpenSpan, trackOpenSpan, untrackOpenSpan } from "../tracing/open-spans.ts";
import { now, type Parent, randomId, Span } from "../tracing/span.ts";
import { safely } from "../warn.ts";
import { type FailedAttempt, RetryIndex } from "./retries.ts";
import { type ToolRequest, ToolRequestIndex } from "./tool-requests.ts";

/** The result of a loop's latest call, and how long the loop waits for another call. */
export interface Outcome {
  failure?: ErrorReport;
  isCancelled?: boolean;
  waitMs: number;
}

/** A `route` outside any run. Its loop is unknown until it makes its first model call. */
export interface PendingRoute {
  loop?: Loop;
}

/** This is shorter than the collector's quiet period, after which the run would count as abandoned. */
export const TOOL_WAIT_MS = 240_000;

/** Bounds the memory of each of the three collections below. */
const MAX_ENTRIES = 10_000;

export const waitingLoops = new Set<Loop>();
export const failedAttempts = new RetryIndex<Loop>(MAX_ENTRIES);
export const toolRequests = new ToolRequestIndex<Loop>(MAX_ENTRIES);

/**
 * An agent loop that no `run()` wraps: a request, its retries, and the calls that carry the results of its tools. If
 * Runlight receives no span that encloses these calls, the loop creates a root span that records how they ended.
 */
export class Loop implements OpenSpan {
  readonly traceId: string;
  readonly owner: string;
  /** The span that was active at the loop's latest call in this trace. */
  outerSpan: Parent | undefined;
  calls = 0;
  #root: Span | undefined;
  #startedAt: number;
  #endedAt = 0;
  #outcome: Outcome = { waitMs: 0 };
  #activeSteps = 0;
  #timer: NodeJS.Timeout | undefined;
  #requests: ToolRequest<Loop>[] = [];
  #failure: FailedAttempt<Loop> | undefined;

  constructor(owner: string, outerSpan: Parent | undefined, startedAt: number) {
    this.owner = owner;
    this.outerSpan = outerSpan;
    this.traceId = outerSpan?.traceId ?? randomId(16);
    this.#startedAt = startedAt;
  }

  get isIdle(): boolean {
    return this.#activeSteps === 0;
  }

  /** A model call, a tool or a route begins. The loop stays open until each has left. */
  enter(): void {
    this.#activeSteps++;
    clearTimeout(this.#timer);
    waitingLoops.delete(this);
  }

  /** The parent for a step. A run that consists of a single call needs no root span. */
  parent(isAlone = false): Parent | undefined {
    const { outerSpan } = this;
    if (outerSpan && !outerSpan.isRemote) return outerSpan;
    if (isAlone && !this.#root && this.calls === 1 && this.#activeSteps === 1) return outerSpan;
    this.#root ??= this.#newRoot();
    // Steps keep the application's span as their parent. It is not marked remote, because the collector takes a span
    // with a remote parent for the end of the run.
    return outerSpan ? { ...outerSpan, isRemote: false } : this.#root;
  }

  expectResults(requests: ToolRequest<Loop>[]): void {
    for (const request of this.#requests) toolRequests.remove(request);
    this.#requests = requests;
  }

  expectRetry(key: string, attempt: number): void {
    if (this.#failure) failedAttempts.remove(this.#failure);
    this.#failure = { key, attempt, loop: this };
    failedAttempts.add(this.#failure);
  }

  /** An application may repair a request that failed, and send the same tool results again. */
  get hasOpenRequests(): boolean {
    return this.#requests.length > 0;
  }

  leave(outcome = this.#outcome, endedAt = now()): void {
    this.#outcome = outcome;
    this.#endedAt = Math.max(this.#endedAt, endedAt);
    if (--this.#activeSteps > 0) return;
    if (outcome.waitMs === 0) {
      this.close();
      return;
    }
    this.#timer = setTimeout(() => safely(() => this.close()), outcome.waitMs).unref();
    waitingLoops.add(this);
    if (waitingLoops.size > MAX_ENTRIES) waitingLoops.values().next().value?.close();
  }

  /** Stops waiting. A tool result that comes later still joins the trace, under a new root. */
  close(crash?: ErrorReport): void {
    clearTimeout(this.#timer);
    waitingLoops.delete(this);
    if (this.#failure) failedAttempts.remove(this.#failure);
    for (const request of this.#requests) toolRequests.stopAwaitingExecution(request);
    this.#endRoot(crash);
  }

  /** Ends the root span if the latest call failed. If a retry follows, the run continues under a new root span. */
  reportIfFailed(): void {
    if (this.#outcome.failure) this.#endRoot();
  }

  interrupt(crash: Error | undefined): void {
    this.close(crash && (this.#outcome.failure ?? errorReportOf(crash)));
  }

  #endRoot(crash?: ErrorReport): void {
    const root = this.#root;
    if (!root) return;
    this.#root = undefined;
    untrackOpenSpan(this);
    // Under the application's span the loop is only a part of the run, which may go on to succeed.
    const { failure, isCancelled } = this.outerSpan ? ({} as Partial<Outcome>) : this.#outcome;
    const error = crash ?? failure;
    if (error) root.fail(error);
    if (isCancelled) root.set(RUNLIGHT.cancelled, true);
    root.end(this.#endedAt);
    this.#startedAt = this.#endedAt;
  }

  #newRoot(): Span {
    const root = new Span("agent loop", this.outerSpan);
    root.traceId = this.traceId;
    root.startedAt = this.#startedAt;
    trackOpenSpan(this);
    return root;
  }
}
