/**
 * Finds the parent of a new span. Our spans are never made active in the application's context: its own traces would
 * get a parent that their backend never sees, and our sampling decision. So the two nestings are merged here.
 */
import { AsyncLocalStorage } from "node:async_hooks";
import type { Span as ApiSpan } from "@opentelemetry/api";
import type { Detour } from "../loops/loop.ts";
import { appContextManager } from "../otel/global-registry.ts";
import { SpanKind, trace } from "../otel/library.ts";
import type { Ended } from "../otel/readable-span.ts";
import type { Parent, Span } from "../tracing/span.ts";
import type { ActiveRun } from "./active-run.ts";

/** The inside of a `run`, a `tool` or a `route`. */
export interface Scope {
  span: Span;
  run: ActiveRun | undefined;
  /** Calls join each other's loops only if they have the same owner. It is `""` outside any run or tool. */
  owner: string;
  /** Set for a route outside any run, which joins the loop of its first call. */
  detour?: Detour;
}

/** The place that a span of the application or of a library has in the copy that we forward. */
export interface Place extends Parent {
  parent: Parent | undefined;
  scope: Scope | undefined;
  /** The span describes a model call or an agent itself, so our span must stay below it to be counted once. */
  isGenAi: boolean;
  isSuperseded?: boolean;
}

type AppSpan = ApiSpan & Partial<Ended>;

const GEN_AI_KEY = /^(?:gen_ai|ai|llm|openinference|traceloop|langfuse|mastra)\./;

export const scopes = new AsyncLocalStorage<Scope>();
export const places = new WeakMap<object, Place>();

export const isGenAi = (span: Partial<Ended>): boolean =>
  Object.keys(span.attributes ?? {}).some((key) => GEN_AI_KEY.test(key));

function activeSpan(): AppSpan | null {
  const active = appContextManager()?.active();
  return (active && trace.getSpan(active)) ?? null;
}

export function parentHere(scope: Scope | undefined, span: AppSpan | null = activeSpan()): Parent | undefined {
  const place = span && places.get(span);
  if (place && (place.scope === scope || !scope)) return place;
  if (scope) return scope.span;
  const context = span?.spanContext();
  if (!context || !trace.isSpanContextValid(context)) return undefined;
  return { traceId: context.traceId, spanId: context.spanId, isRemote: true, resource: span?.resource };
}

/**
 * Anthropic's client makes a span of its own around each call, and starts a trace with it. As a parent it would split a
 * tool loop, so ours takes its place.
 */
export function parentOfCall(scope: Scope | undefined): Parent | undefined {
  const span = activeSpan();
  if (span?.kind !== SpanKind.CLIENT || !span.instrumentationScope?.name.startsWith("com.anthropic.")) {
    return parentHere(scope, span);
  }
  const place = places.get(span);
  if (place) place.isSuperseded = true;
  if (place) return place.parent;
  const above = span.parentSpanContext;
  return scope?.span ?? (above && { ...above, isRemote: true, resource: span.resource });
}
