import { RUNLIGHT } from "../../../src/contract/attributes.ts";
import type { ErrorReport } from "../../../src/contract/error-classes.ts";
import { reportOf } from "../error-report.ts";
import { began, finished, type Unfinished } from "../tracing/open-spans.ts";
import { now, type Parent, randomId, Span } from "../tracing/span.ts";
import { guarded } from "../warn.ts";
import { type FailedAttempt, RetryIndex } from "./retries.ts";
import { type ToolRequest, ToolRequestIndex } from "./tool-requests.ts";

/** How a loop's latest call went, and for how long another may follow it. */
export interface Outcome {
  failure?: ErrorReport;
  isCancelled?: boolean;
  waitMs: number;
}

/** A step that began before its loop was known. */
export interface Detour {
  loop?: Loop;
}

/** Under the collector's quiet period, after which it would take the run for abandoned. */
export const TOOL_WAIT_MS = 240_000;

/** Bounds the memory of each of the three collections below. */
const MAX_ENTRIES = 10_000;

export const waiting = new Set<Loop>();
export const failedAttempts = new RetryIndex<Loop>(MAX_ENTRIES);
export const toolRequests = new ToolRequestIndex<Loop>(MAX_ENTRIES);

/**
 * Model calls that belong together although nothing wraps them: a request, its retries, and the calls that carry its
 * tools' results. Where no span that Runlight gets encloses them, the loop makes a root span to say how they ended.
 */
export class Loop implements Unfinished {
  readonly traceId: string;
  readonly owner: string;
  /** The span that its latest call in this trace was made under. */
  under: Parent | undefined;
  calls = 0;
  #root: Span | undefined;
  #startedAt: number;
  #endedAt = 0;
  #outcome: Outcome = { waitMs: 0 };
  #busy = 0;
  #timer: NodeJS.Timeout | undefined;
  #requests: ToolRequest<Loop>[] = [];
  #failure: FailedAttempt<Loop> | undefined;

  constructor(owner: string, under: Parent | undefined, startedAt: number) {
    this.owner = owner;
    this.under = under;
    this.traceId = under?.traceId ?? randomId(16);
    this.#startedAt = startedAt;
  }

  get isIdle(): boolean {
    return this.#busy === 0;
  }

  /** A model call, a tool or a route begins. The loop stays open until each has left. */
  enter(): void {
    this.#busy++;
    clearTimeout(this.#timer);
    waiting.delete(this);
  }

  /** The parent for a step. A call that is all there is to its run needs no span above it. */
  parent(isAlone = false): Parent | undefined {
    const { under } = this;
    if (under && !under.isRemote) return under;
    if (isAlone && !this.#root && this.calls === 1 && this.#busy === 1) return under;
    this.#root ??= this.#newRoot();
    // Steps keep the application's span as their parent, but only the root may say that the run is over.
    return under ? { ...under, isRemote: false } : this.#root;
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
    if (--this.#busy > 0) return;
    if (outcome.waitMs === 0) {
      this.close();
      return;
    }
    this.#timer = setTimeout(() => guarded(() => this.close()), outcome.waitMs).unref();
    waiting.add(this);
    if (waiting.size > MAX_ENTRIES) waiting.values().next().value?.close();
  }

  /** Stops waiting. A tool result that comes later still joins the trace, under a new root. */
  close(crash?: ErrorReport): void {
    clearTimeout(this.#timer);
    waiting.delete(this);
    if (this.#failure) failedAttempts.remove(this.#failure);
    for (const request of this.#requests) toolRequests.stopAwaitingExecution(request);
    this.#endRoot(crash);
  }

  /** Reports a failure as the end for now. If a retry comes after all, the run goes on under a new root. */
  reportIfFailed(): void {
    if (this.#outcome.failure) this.#endRoot();
  }

  interrupt(crash: Error | undefined): void {
    this.close(crash && (this.#outcome.failure ?? reportOf(crash)));
  }

  #endRoot(crash?: ErrorReport): void {
    const root = this.#root;
    if (!root) return;
    this.#root = undefined;
    finished(this);
    // Under the application's span the loop is only a part of the run, which may go on to succeed.
    const { failure, isCancelled } = this.under ? ({} as Partial<Outcome>) : this.#outcome;
    const error = crash ?? failure;
    if (error) root.fail(error);
    if (isCancelled) root.set(RUNLIGHT.cancelled, true);
    root.end(this.#endedAt);
    this.#startedAt = this.#endedAt;
  }

  #newRoot(): Span {
    const root = new Span("agent loop", this.under);
    root.traceId = this.traceId;
    root.startedAt = this.#startedAt;
    began(this);
    return root;
  }
}
