import { GEN_AI, RUNLIGHT } from "../../../src/contract/attributes.ts";
import type { ErrorReport } from "../../../src/contract/error-classes.ts";
import type { Api, ModelRequest } from "../apis/api.ts";
import { providerAt } from "../apis/providers.ts";
import { Reply } from "../apis/reply.ts";
import { parentOfCall, type Scope } from "../context/scope.ts";
import { reportOf } from "../error-report.ts";
import { type Outcome, TOOL_WAIT_MS, toolRequests } from "../loops/loop.ts";
import { isRetried, retryKey, retryWindowMs } from "../loops/retries.ts";
import { SpanKind } from "../otel/library.ts";
import { began, finished, type Unfinished } from "../tracing/open-spans.ts";
import { now, Span } from "../tracing/span.ts";
import { guarded } from "../warn.ts";
import { name, writeReply, writeRequest } from "./attributes.ts";
import { estimateUsd } from "./cost.ts";
import { attemptOf, type HeaderReader, readLimits, retryAfterMs } from "./headers.ts";
import { join, type Membership } from "./join-loop.ts";

/** One attempt at a model call, as it was sent. */
export interface Attempt {
  api: Api;
  url: URL;
  header: HeaderReader;
  body: object;
  /** The same for a retry. */
  identity: string;
  /** The request only looked like a model call. Unless the reply does too, it leaves no span. */
  isGuess?: boolean;
}

/** The span of one attempt, from the request to the last of the reply. */
export class ModelCall implements Unfinished {
  readonly attempt: Attempt;
  readonly request: ModelRequest;
  readonly reply = new Reply();
  readonly #span: Span;
  readonly #scope: Scope | undefined;
  readonly #member: Membership;
  readonly #provider: string | undefined;
  #status: number | null = null;
  #retryAfterMs: number | undefined;
  #expectsRetry = false;
  #hasOutput = false;
  #isOver = false;

  constructor(attempt: Attempt, scope: Scope | undefined, startedAt = now()) {
    const { api, url, header, body } = attempt;
    this.attempt = attempt;
    this.request = guarded(() => api.request(body, url.pathname)) ?? { messages: [] };
    this.#scope = scope;
    this.#provider = providerAt(url.hostname, url.pathname);
    const { messages, model } = this.request;
    this.#member = join(scope, parentOfCall(scope), {
      messages,
      startedAt,
      attempt: attemptOf(header),
      retryKey: (place) => retryKey(place, url.href, attempt.identity),
    });

    const span = new Span(
      `${api.operation} ${name(model) ?? ""}`.trim(),
      this.#member.parent ?? this.#member.loop.under,
    );
    span.traceId = this.#member.loop.traceId;
    span.kind = SpanKind.CLIENT;
    span.startedAt = startedAt;
    span.setAll(scope?.run?.shared);
    span.set(GEN_AI.operation, api.operation);
    span.set(GEN_AI.provider, this.#provider ?? api.provider);
    span.set("server.address", url.hostname);
    span.set("server.port", Number(url.port) || (url.protocol === "https:" ? 443 : 80));
    span.set(RUNLIGHT.api, api.name);
    span.set(RUNLIGHT.attempt, this.#member.attempt);
    this.#span = span;
    began(this);
  }

  /** The reply's status and headers have come. */
  answered(status: number, header: HeaderReader): void {
    this.#status = status;
    this.#span.set("http.response.status_code", status);
    readLimits(this.#span, header);
    if (status < 400) return;
    this.#retryAfterMs = retryAfterMs(header);
    // The client may try again before the error's body has been read.
    if (isRetried(status) || header("x-should-retry") === "true") this.#expectRetry();
  }

  read(payload: unknown, isStreamed: boolean): void {
    if (typeof payload !== "object" || payload === null) return;
    this.attempt.api.read(this.reply, payload);
    if (!isStreamed || this.#hasOutput || !this.reply.hasOutput) return;
    this.#hasOutput = true;
    this.#span.set(GEN_AI.timeToFirstChunk, (now() - this.#span.startedAt) / 1000);
  }

  /** The reply is over, or there is no way to see more of it. */
  end(endedAt = now()): void {
    this.#finish(this.reply.failure, false, endedAt);
  }

  endStream(): void {
    // Some servers name no finish reason, but none counts its output before it is done.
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

  /** The caller stopped listening. Clients do that after the last event too, and after an error in a stream. */
  cancel(endedAt = now()): void {
    this.#finish(this.reply.failure, !this.reply.complete && !this.reply.failure, endedAt);
  }

  interrupt(crash: Error | undefined): void {
    if (this.#status !== null && this.#status >= 400) this.fail({ type: "", message: "", status: this.#status });
    else if (this.#status !== null && !this.request.stream) this.end();
    else this.#finish(this.reply.failure, !this.reply.complete, now(), crash && reportOf(crash));
  }

  #expectRetry(): void {
    if (this.#expectsRetry) return;
    this.#expectsRetry = true;
    this.#member.loop.expectRetry(this.#member.retryKey(), this.#member.attempt);
  }

  #finish(reported: ErrorReport | undefined, isCancelled: boolean, endedAt: number, crash?: ErrorReport): void {
    if (this.#isOver) return;
    this.#isOver = true;
    finished(this);
    const { loop, parent } = this.#member;
    const span = this.#span;
    const status = this.#status !== null && this.#status >= 400 ? this.#status : null;
    const failure = reported && { ...reported, status: status ?? reported.status, retryAfterMs: this.#retryAfterMs };
    if (this.attempt.isGuess && this.reply.choices.size === 0 && !(status && failure?.type)) {
      loop.leave();
      return;
    }

    const outcome = failure ? this.#failed(failure, status) : this.#answered(isCancelled, crash);
    guarded(() => writeRequest(span, this.request));
    guarded(() => writeReply(span, this.reply));
    guarded(() => this.#spend(!failure));
    if (failure) span.fail(failure);
    if (isCancelled) span.set(RUNLIGHT.cancelled, true);
    span.parent = parent ?? loop.parent(outcome.waitMs === 0 && !crash);
    span.end(endedAt);
    // A retry may have overtaken this attempt while its error was being read.
    loop.leave(this.#member.isLatest() ? outcome : undefined, endedAt);
  }

  #failed(failure: ErrorReport, status: number | null): Outcome {
    const { loop, attempt } = this.#member;
    if (status === null) this.#expectRetry();
    // Gemini names its delay only in the body.
    const delay = Number(/"retryDelay": ?"([\d.]+)s"/.exec(failure.message)?.[1]) * 1000;
    this.#span.set(RUNLIGHT.retryAfterMs, this.#retryAfterMs ?? delay);
    const mayGoOn = this.#expectsRetry || loop.hasOpenRequests;
    return { failure, waitMs: mayGoOn ? retryWindowMs(attempt, this.#retryAfterMs) : 0 };
  }

  #answered(isCancelled: boolean, crash: ErrorReport | undefined): Outcome {
    const { loop } = this.#member;
    const calls = isCancelled ? [] : this.reply.toolCalls;
    const requests = calls.length > 0 ? guarded(() => toolRequests.add(loop, this.request.messages, calls)) : [];
    loop.expectResults(requests ?? []);
    const waitMs = calls.length === 0 ? 0 : this.request.forcesTool ? retryWindowMs(0) : TOOL_WAIT_MS;
    return { failure: crash, isCancelled: isCancelled && !crash, waitMs };
  }

  #spend(isAnswered: boolean): void {
    const { usage, model = this.request.model ?? "", toolCalls } = this.reply;
    const estimate = estimateUsd(this.#provider, model, usage);
    this.#span.set(RUNLIGHT.costUsd, estimate);
    this.#scope?.run?.spend({
      steps: isAnswered && this.attempt.api.operation !== "embeddings" ? 1 : 0,
      tokens: (usage.input ?? 0) + (usage.output ?? 0),
      costUsd: (this.#span.attributes[RUNLIGHT.billedUsd] as number | undefined) ?? estimate,
      model,
      tools: toolCalls.map((call) => call.name),
    });
  }
}
