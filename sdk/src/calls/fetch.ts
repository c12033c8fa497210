/** Hooks the global `fetch`. Every client but Bedrock's ends there, whatever its version, module format or bundler. */

import { type Scope, scopes } from "../context/scope.ts";
import { source } from "../source.ts";
import { now } from "../tracing/span.ts";
import { guarded } from "../warn.ts";
import { type Attempt, ModelCall } from "./call.ts";
import { pricesLoading } from "./cost.ts";
import { attemptIn, type FetchArguments, hideCredentials, signalIn } from "./request.ts";
import { endByError, follow } from "./response.ts";
import { stopWatchingForBypass, watchForBypass } from "./untraced-warning.ts";

export function hookFetch(): void {
  const original = globalThis.fetch;
  if (typeof original !== "function") return;
  watchForBypass();
  // A proxy keeps the name, and whatever a framework has put on the function.
  globalThis.fetch = new Proxy(original, {
    apply(target, self, args: FetchArguments) {
      const send = () => Reflect.apply(target, self, args) as Promise<Response>;
      const attempt = guarded(() => attemptIn(args));
      if (!attempt) return send();
      stopWatchingForBypass();
      const scope = scopes.getStore();
      return attempt instanceof Promise ? traceLate(attempt, scope, args, send) : trace(attempt, scope, args, send);
    },
  });
}

type Send = () => Promise<Response>;

/** The request does not wait until its copy has been read, unless a run may have to stop it. */
async function traceLate(
  reading: Promise<Attempt | undefined>,
  scope: Scope | undefined,
  args: FetchArguments,
  send: Send,
) {
  const startedAt = now();
  const sent = scope?.run?.isEnforced || !source.isLive ? undefined : send();
  sent?.catch(() => {});
  const attempt = await reading;
  return attempt ? trace(attempt, scope, args, () => sent ?? send(), startedAt) : (sent ?? send());
}

async function trace(attempt: Attempt, scope: Scope | undefined, args: FetchArguments, send: Send, startedAt?: number) {
  scope?.run?.admitCall(attempt.api.operation !== "embeddings");
  const call = guarded(() => new ModelCall(attempt, scope, startedAt));
  if (!call) return send();
  const signal = signalIn(args);
  const isPastDeadline = guarded(() => watchDeadline(attempt, signal));
  try {
    const replying = source.reply(call, send, signal);
    const loading = pricesLoading();
    const response = await replying;
    if (loading) await loading;
    guarded(() => {
      if (response.status >= 400) hideCredentials(attempt);
      follow(call, response, signal, scope?.run);
    });
    return response;
  } catch (error) {
    guarded(() => {
      hideCredentials(attempt);
      if (isPastDeadline?.()) call.fail({ type: "timeout", message: "Request timed out", status: null });
      else endByError(call, error, signal);
    });
    throw error;
  }
}

/**
 * OpenAI's and Anthropic's clients abort in the same way for their own deadline and for their caller's signal. Only the
 * stack differs: the deadline comes straight from a timer, the caller's signal through an event. It must be read at the
 * abort, because `fetch` overwrites it. The signal is the client's own, made for this one request.
 */
function watchDeadline({ header }: Attempt, signal: AbortSignal | undefined): () => boolean {
  let isPassed = false;
  if (header("x-stainless-retry-count")) {
    signal?.addEventListener("abort", () => {
      const stack = String(signal.reason?.stack);
      isPassed = stack.includes("listOnTimeout") && !stack.includes("EventTarget");
    });
  }
  return () => isPassed;
}
