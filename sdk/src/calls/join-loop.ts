import type { Message } from "../apis/messages.ts";
import type { Place, Scope } from "../context/scope.ts";
import { failedAttempts, Loop, toolRequests } from "../loops/loop.ts";
import type { Parent } from "../tracing/span.ts";

interface Joining {
  messages: Message[];
  startedAt: number;
  attempt: number | undefined;
  retryKey(place: string): string;
}

/** A model call's part in its loop. */
export interface Membership {
  loop: Loop;
  /** Undefined where the loop decides. */
  parent: Parent | undefined;
  attempt: number;
  retryKey(): string;
  isLatest(): boolean;
}

/** Finds the loop that a call continues, or starts one, and enters it. `here` is the span that the call is made under. */
export function join(scope: Scope | undefined, here: Parent | undefined, call: Joining): Membership {
  const owner = scope?.owner ?? "";
  const detour = scope?.detour;
  const around = detour ? scope.span.parent : here;
  // An identical request in another trace is another user's.
  const retryKey = () => call.retryKey(`${owner} ${around?.traceId}`);
  const retried = failedAttempts.take(retryKey, call.attempt);
  const linked = retried?.loop ?? toolRequests.loopAnsweredBy(owner, call.messages);

  const isBound = (here as Partial<Place> | undefined)?.isGenAi && linked?.traceId !== here?.traceId;
  const loop = detour?.loop ?? (isBound ? undefined : linked) ?? new Loop(owner, around, call.startedAt);
  if (detour && !detour.loop) {
    detour.loop = loop;
    loop.enter();
    if (here === scope.span) scope.span.traceId = loop.traceId;
  }
  loop.enter();
  const number = ++loop.calls;
  return {
    loop,
    parent: here && here.traceId === loop.traceId ? keep(here, loop) : undefined,
    attempt: call.attempt ?? (retried?.attempt ?? 0) + 1,
    retryKey,
    isLatest: () => loop.calls === number,
  };
}

/** A span that Runlight does not get is kept as the parent too, but the loop must know: it stands in as the root. */
function keep(here: Parent, loop: Loop): Parent | undefined {
  if (!here.isRemote) return here;
  loop.under = here;
  return undefined;
}
