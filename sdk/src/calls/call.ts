import { GEN_AI, RUNLIGHT } from "../../../src/contract/attributes.ts";
import type { ErrorReport } from "../../../src/contract/error-classes.ts";
import type { Api, ModelRequest } from "../apis/api.ts";
import { providerAt } from "../apis/providers.ts";
import { Reply } from "../apis/reply.ts";
import { parentOfCall, type Scope } from "../context/scope.ts";
import { errorReportOf } from "../error-report.ts";
import { type Outcome, TOOL_WAIT_MS, toolRequests } from "../loops/loop.ts";
import { isRetried, retryKey, retryWindowMs } from "../loops/retries.ts";
import { SpanKind } from "../otel/library.ts";
import { type OpenSpan, trackOpenSpan, untrackOpenSpan } from "../tracing/open-spans.ts";
import { now, Span } from "../tracing/span.ts";
import { safely } from "../warn.ts";
import { asName, writeReply, writeRequest } from "./attributes.ts";
import { BackgroundCalls } from "./background.ts";
import { estimateUsd } from "./cost.ts";
import { attemptOf, billedUsd, type HeaderReader, recordRateLimits, retryAfterMs } from "./headers.ts";
import { continuationCall, joinLoop, type LoopMembership } from "./join-loop.ts";

/** One attempt at a model call, as it was sent. */
export interface Attempt {
  api: Api;
  url: URL;
  header: HeaderReader;
  body: object;
  /** A text that is equal for a request and its retries. */
  retryIdentity: string;
  /** The request only looked like a model call. Unless the reply does too, it leaves no span. */
  isGuess?: boolean;
}

export const backgroundCalls = new BackgroundCalls<ModelCall>();

/** The span of one attempt, from the request to the last of the reply. */
export class ModelCall implements OpenSpan {
  readonly attempt: Attempt;
  readonly request: ModelRequest;
  readonly reply = new Reply();
  readonly #span: Span;
  readonly #scope: Scope | undefined;
  readonly #membership: LoopMembership;
  readonly #provider: string | undefined;
  readonly #onEnd: (() => void) | undefined;
  #status: number | null = null;
  #retryAfterMs: number | undefined;
  #expectsRetry = false;
  #hasOutput = false;
  #isEnded = false;
  /** For a background call that is not over: when the provider last said so. */
  #pendingAt: number | undefined;

  constructor(attempt: Attempt, scope: Scope | undefined, startedAt = now()) {
    const { api, url, header, body } = attempt;
    this.attempt = attempt;
    this.request = safely(() => api.request(body, url.pathname)) ?? { messages: [] };
    this.#scope = scope;
    this.#provider = providerAt(url.hostname, url.pathname);
    const { messages, model, continuation } = this.request;
    this.#membership = joinLoop(scope, parentOfCall(scope), {
      messages,
      continuation,
      startedAt,
      attempt: attemptOf(header),
      retryKey: (context) => retryKey(context, url.href, attempt.retryIdentity),
    });

    const span = new Span(
      `${api.operation} ${asName(model) ?? ""}`.trim(),
      this.#membership.parent ?? this.#membership.loop.outerSpan,
    );
    span.traceId = this.#membership.loop.traceId;
    span.kind = SpanKind.CLIENT;
    span.startedAt = startedAt;
    span.setAll(scope?.run?.stepAttributes);
    span.set(GEN_AI.operation, api.operation);
    span.set(GEN_AI.provider, this.#provider ?? api.provider);
    span.set("server.address", url.hostname);
    span.set("server.port", Number(url.port) || (url.protocol === "https:" ? 443 : 80));
    span.set(RUNLIGHT.api, api.name);
    span.set(RUNLIGHT.attempt, this.#membership.attempt);
    this.#span = span;
    this.#onEnd = scope?.onCall?.(header);
    trackOpenSpan(this);
  }

  /** Records the status and headers of the response. */
  recordHeaders(status: number, header: HeaderReader): void {
    this.#status = status;
    this.#span.set("http.response.status_code", status);
    recordRateLimits(this.#span, header);
    this.#span.set(RUNLIGHT.billedUsd, billedUsd(header));
    if (status < 400) return;
    this.#retryAfterMs = retryAfterMs(header);
    // The client may try again before the error's body has been read.
    if (isRetried(status) || header("x-should-retry") === "true") this.#expectRetry();
  }

  read(payload: unknown, isStreamed: boolean): void {
    if (typeof payload !== "object" || payload === null || this.#isEnded) return;
    this.attempt.api.read(this.reply, payload, this.request);
    if (this.request.isBackground && typeof this.reply.id === "string") {
      this.#pendingAt = now();
      backgroundCalls.keep(this.reply.id, this);
    }
    if (!isStreamed || this.#hasOutput || !this.reply.hasOutput) return;
    this.#hasOutput = true;
    this.#span.set(GEN_AI.timeToFirstChunk, (now() - this.#span.startedAt) / 1000);
  }

  /** The reply is over, or there is no way to see more of it. */
  end(endedAt = now()): void {
    this.#finish(this.reply.failure, false, endedAt);
  }

  endStream(): void {
    // Some servers send no finish reason, but none reports output tokens before it is done.
    if (this.reply.complete || this.reply.usage.output !== undefined) this.end();
    else
      this.fail({
        type: "incomplete_stream",
        message: "The stream closed before the answer was complete",
        status: null,
      });
  }

  fail(failure: ErrorReport): void {
    this.#finish(this.reply.failure ?? failure, false, now());
  }

  /** The caller stopped reading. Clients also do that after the last event, and after an error in a stream. */
  cancel(endedAt = now()): void {
    this.#finish(this.reply.failure, !this.reply.complete && !this.reply.failure, endedAt);
  }

  /** Ends a background call whose end this process has not seen. Its usage and its outcome stay unknown. */
  giveUp(crash?: ErrorReport): void {
    const lastSeenAt = this.#pendingAt;
    this.#pendingAt = undefined;
    this.#finish(this.reply.failure, false, lastSeenAt ?? now(), crash);
  }

  interrupt(crash: Error | undefined): void {
    if (this.#pendingAt !== undefined) this.giveUp(crash && errorReportOf(crash));
    else if (this.#status !== null && this.#status >= 400) this.fail({ type: "", message: "", status: this.#status });
    else if (this.#status !== null && !this.request.stream) this.end();
    else this.#finish(this.reply.failure, !this.reply.complete, now(), crash && errorReportOf(crash));
  }

  #expectRetry(): void {
    if (this.#expectsRetry) return;
    this.#expectsRetry = true;
    this.#membership.loop.expectRetry(this.#membership.retryKey(), this.#membership.attempt);
  }

  #finish(reported: ErrorReport | undefined, isCancelled: boolean, endedAt: number, crash?: ErrorReport): void {
    if (this.#isEnded) return;
    const { id, complete, failure, workSeconds = Number.POSITIVE_INFINITY } = this.reply;
    if (this.request.isBackground && id) {
      // Whatever became of this request, the provider is still at work.
      if (this.#pendingAt !== undefined && !complete && !failure) return;
      backgroundCalls.remove(id);
      // The time until the application came back for the result is not the provider's.
      const doneAt = Math.min(endedAt, this.#span.startedAt + (workSeconds + 1) * 1000);
      this.#close(failure, this.reply.choice().finishReason === "cancelled", doneAt, crash);
    } else {
      this.#close(reported, isCancelled, endedAt, crash);
    }
  }

  #close(reported: ErrorReport | undefined, isCancelled: boolean, endedAt: number, crash?: ErrorReport): void {
    this.#isEnded = true;
    untrackOpenSpan(this);
    this.#onEnd?.();
    const { loop, parent } = this.#membership;
    const span = this.#span;
    const status = this.#status !== null && this.#status >= 400 ? this.#status : null;
    const failure = reported && { ...reported, status: status ?? reported.status, retryAfterMs: this.#retryAfterMs };
    if (this.attempt.isGuess && this.reply.choices.size === 0 && !(status && failure?.type)) {
      loop.leave();
      return;
    }

    const outcome = failure ? this.#failureOutcome(failure, status) : this.#successOutcome(isCancelled, crash);
    safely(() => writeRequest(span, this.request));
    safely(() => writeReply(span, this.reply));
    safely(() => this.#recordUsage(!failure));
    if (failure) span.fail(failure);
    if (isCancelled) span.set(RUNLIGHT.cancelled, true);
    span.parent = parent ?? loop.parent(outcome.waitMs === 0 && !crash);
    span.end(endedAt);
    // A retry may have overtaken this attempt while its error was being read.
    loop.leave(this.#membership.isLatest() ? outcome : undefined, endedAt);
  }

  #failureOutcome(failure: ErrorReport, status: number | null): Outcome {
    const { loop, attempt } = this.#membership;
    if (status === null) this.#expectRetry();
    // Gemini names its delay only in the body.
    const delay = Number(/"retryDelay": ?"([\d.]+)s"/.exec(failure.message)?.[1]) * 1000;
    this.#span.set(RUNLIGHT.retryAfterMs, this.#retryAfterMs ?? delay);
    const mayGoOn = this.#expectsRetry || loop.hasOpenRequests;
    return { failure, waitMs: mayGoOn ? retryWindowMs(attempt, this.#retryAfterMs) : 0 };
  }

  #successOutcome(isCancelled: boolean, crash: ErrorReport | undefined): Outcome {
    const { loop } = this.#membership;
    const { toolCalls, continuation } = this.reply;
    const calls = isCancelled ? [] : continuation ? [...toolCalls, continuationCall(continuation)] : toolCalls;
    const requests = calls.length > 0 ? safely(() => toolRequests.add(loop, this.request.messages, calls)) : [];
    loop.expectResults(requests ?? []);
    const waitMs = calls.length === 0 ? 0 : this.request.forcesTool ? retryWindowMs(0) : TOOL_WAIT_MS;
    return { failure: crash, isCancelled: isCancelled && !crash, waitMs };
  }

  #recordUsage(isAnswered: boolean): void {
    const { usage, model = this.request.model ?? "", toolCalls } = this.reply;
    const { api, url } = this.attempt;
    const called = {
      provider: this.#provider ?? api.provider,
      host: url.hostname,
      model: asName(model) ?? "",
      requestModel: asName(this.request.model) ?? "",
    };
    const estimate = estimateUsd(called, this.reply, this.#span.startedAt);
    this.#span.set(RUNLIGHT.costUsd, estimate);
    this.#scope?.run?.recordUsage({
      steps: isAnswered && this.attempt.api.operation !== "embeddings" ? 1 : 0,
      tokens: (usage.input ?? 0) + (usage.output ?? 0),
      costUsd: (this.#span.attributes[RUNLIGHT.billedUsd] as number | undefined) ?? estimate,
      model,
      tools: toolCalls.map((call) => call.name),
    });
  }
}
