import { type Message, type ToolCallPart, toolResult } from "../apis/messages.ts";
import type { Scope, SpanPosition } from "../context/scope.ts";
import { failedAttempts, Loop, toolRequests } from "../loops/loop.ts";
import type { Parent } from "../tracing/span.ts";

interface JoiningCall {
  messages: Message[];
  continuation: string | undefined;
  startedAt: number;
  attempt: number | undefined;
  retryKey(context: string): string;
}

/** How a model call belongs to its loop. */
export interface LoopMembership {
  loop: Loop;
  /** Undefined if the loop chooses the parent when the call ends. */
  parent: Parent | undefined;
  attempt: number;
  retryKey(): string;
  isLatest(): boolean;
}

/** Finds the loop that a call continues, or starts one, and enters it. `current` is the span that is active. */
export function joinLoop(scope: Scope | undefined, current: Parent | undefined, call: JoiningCall): LoopMembership {
  const owner = scope?.owner ?? "";
  const pendingRoute = scope?.pendingRoute;
  const enclosing = pendingRoute ? scope.span.parent : current;
  // An identical request in another trace is another user's.
  const retryKey = () => call.retryKey(`${owner} ${enclosing?.traceId}`);
  const retried = failedAttempts.take(retryKey, call.attempt);
  const linked =
    retried?.loop ?? toolRequests.loopAnsweredBy(owner, call.messages) ?? loopContinuedBy(owner, call.continuation);

  const staysWithParent =
    (current as Partial<SpanPosition> | undefined)?.isGenAi && linked?.traceId !== current?.traceId;
  const loop =
    pendingRoute?.loop ?? (staysWithParent ? undefined : linked) ?? new Loop(owner, enclosing, call.startedAt);
  if (pendingRoute && !pendingRoute.loop) {
    pendingRoute.loop = loop;
    loop.enter();
    if (current === scope.span) scope.span.traceId = loop.traceId;
  }
  loop.enter();
  const number = ++loop.calls;
  return {
    loop,
    parent: current && current.traceId === loop.traceId ? directParent(current, loop) : undefined,
    attempt: call.attempt ?? (retried?.attempt ?? 0) + 1,
    retryKey,
    isLatest: () => loop.calls === number,
  };
}

/** A loop waits for a reply's continuation as it does for the result of a tool call with that id. */
export const continuationCall = (id: string): ToolCallPart => ({ type: "tool_call", id, name: "", arguments: {} });

const loopContinuedBy = (owner: string, id: string | undefined): Loop | undefined =>
  id ? toolRequests.loopAnsweredBy(owner, [{ role: "tool", parts: [toolResult(id, [])] }]) : undefined;

/** Runlight may never receive this parent, so the loop keeps it and exports a root span of its own. */
function directParent(current: Parent, loop: Loop): Parent | undefined {
  if (!current.isRemote) return current;
  loop.outerSpan = current;
  return undefined;
}
