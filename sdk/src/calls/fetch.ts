/** Instruments the global `fetch`. Every client but Bedrock's calls it, in any version, module format or bundle. */

import { type Scope, scopes } from "../context/scope.ts";
import { interceptor } from "../interceptor.ts";
import { now } from "../tracing/span.ts";
import { safely } from "../warn.ts";
import { type Attempt, backgroundCalls, ModelCall } from "./call.ts";
import { loadPrices } from "./cost.ts";
import { watchDeadline } from "./deadline.ts";
import { attemptIn, type FetchArguments, followUpIn, registerCredentials, signalIn } from "./request.ts";
import { endByError, recordFollowUp, recordResponse } from "./response.ts";
import { stopWatchingForUntracedCalls, watchForUntracedCalls } from "./untraced-warning.ts";

export function hookFetch(): void {
  const original = globalThis.fetch;
  if (typeof original !== "function") return;
  watchForUntracedCalls();
  // A proxy keeps the name, and whatever a framework has put on the function.
  globalThis.fetch = new Proxy(original, {
    apply(target, self, args: FetchArguments) {
      const send = () => Reflect.apply(target, self, args) as Promise<Response>;
      const attempt = safely(() => attemptIn(args));
      if (!attempt) return backgroundCalls.size > 0 || !interceptor.isLive ? traceFollowUp(args, send) : send();
      stopWatchingForUntracedCalls();
      const scope = scopes.getStore();
      return attempt instanceof Promise
        ? traceAfterBodyRead(attempt, scope, args, send)
        : trace(attempt, scope, args, send);
    },
  });
}

type Send = () => Promise<Response>;

/** For a request that is no model call, but may be about one that runs in the background. */
function traceFollowUp(args: FetchArguments, send: Send): Promise<Response> {
  const followUp = safely(() => followUpIn(args));
  if (!followUp) return send();
  const replying = interceptor.storedReply?.(followUp) ?? send();
  const call = backgroundCalls.get(followUp.id);
  if (!call) return replying;
  return replying.then((response) => {
    safely(() => recordFollowUp(call, response, signalIn(args), scopes.getStore()?.run));
    return response;
  });
}

/**
 * For a body that must be read asynchronously. The request is sent meanwhile, unless a limit or a replay may stop it.
 */
async function traceAfterBodyRead(
  reading: Promise<Attempt | undefined>,
  scope: Scope | undefined,
  args: FetchArguments,
  send: Send,
) {
  const startedAt = now();
  const sent = scope?.run?.isEnforced || !interceptor.isLive ? undefined : send();
  sent?.catch(() => {});
  const attempt = await reading;
  return attempt ? trace(attempt, scope, args, () => sent ?? send(), startedAt) : (sent ?? send());
}

async function trace(attempt: Attempt, scope: Scope | undefined, args: FetchArguments, send: Send, startedAt?: number) {
  scope?.run?.admitCall(attempt.api.operation !== "embeddings");
  const call = safely(() => new ModelCall(attempt, scope, startedAt));
  if (!call) return send();
  const signal = signalIn(args);
  const isPastDeadline = safely(() => watchDeadline(attempt, signal));
  try {
    const replying = interceptor.reply(call, send, signal);
    const loading = loadPrices();
    const response = await replying;
    if (loading) await loading;
    safely(() => {
      if (response.status >= 400) registerCredentials(attempt);
      recordResponse(call, response, signal, scope?.run);
    });
    return response;
  } catch (error) {
    safely(() => {
      registerCredentials(attempt);
      if (isPastDeadline?.()) call.fail({ type: "timeout", message: "Request timed out", status: null });
      else endByError(call, error, signal);
    });
    throw error;
  }
}
