/**
 * Finds the parent of a new span. The SDK's spans are never made active in the application's OpenTelemetry context,
 * because the application's spans would inherit the SDK's sampling decision and a parent that their backend never
 * receives. The SDK keeps a context of its own, and this file merges the two.
 */
import { AsyncLocalStorage } from "node:async_hooks";
import type { Span as ApiSpan } from "@opentelemetry/api";
import { GEN_AI } from "../../../src/contract/attributes.ts";
import type { PendingRoute } from "../loops/loop.ts";
import { appContextManager } from "../otel/global-registry.ts";
import { SpanKind, trace } from "../otel/library.ts";
import type { ReadableSpan } from "../otel/readable-span.ts";
import type { Parent, Span } from "../tracing/span.ts";
import { safely } from "../warn.ts";
import type { ActiveRun } from "./active-run.ts";

/** The SDK's context inside a `run`, a `tool` or a `route`, or inside a framework's agent or tool. */
export interface Scope {
  span: Span;
  run: ActiveRun | undefined;
  /** The span id of the nearest run or tool, or `""`. A call can join only a loop that has the same owner. */
  owner: string;
  /** Set for a route outside any run, which joins the loop of its first call. */
  pendingRoute?: PendingRoute;

  // Only the scope of a framework has these.
  /** The framework's context can outlive its step. `outer` applies from then on. */
  isEnded?: boolean;
  outer?: Scope;
  /** A model call begins. The result is called when it ends. */
  onCall?(header: (name: string) => string | null | undefined): (() => void) | undefined;
  onWrappedTool?(name: string): void;
}

/** The trace and parent that a span of the application or of a library gets in the copy that the SDK exports. */
export interface SpanPosition extends Parent {
  parent: Parent | undefined;
  scope: Scope | undefined;
  /** The span describes a model call or an agent. The SDK's span must stay below it, or the call is counted twice. */
  isGenAi: boolean;
  /** A span of the SDK replaces this one, so it is not exported. */
  isSuperseded?: boolean;
}

type AppSpan = ApiSpan & Partial<ReadableSpan>;

const GEN_AI_KEY = /^(?:gen_ai|ai|llm|openinference|traceloop|langfuse|mastra)\./;

const storage = new AsyncLocalStorage<Scope>();
/** Each reads the context of a framework that the application has loaded. */
const finders: (() => Scope | undefined)[] = [];
let announced: Scope | undefined;

export const scopes = {
  run: <Result, Args extends unknown[]>(scope: Scope, work: (...args: Args) => Result, ...args: Args): Result =>
    storage.run(scope, work, ...args),

  getStore(): Scope | undefined {
    let scope = nearestOpen(storage.getStore());
    for (const find of finders) scope = innermost(scope, safely(find));
    return scope;
  },
};

export function addScopeFinder(find: () => Scope | undefined): void {
  if (!finders.includes(find)) finders.push(find);
}

function nearestOpen(scope: Scope | undefined): Scope | undefined {
  return scope?.isEnded ? nearestOpen(scope.outer) : scope;
}

/** Of two scopes that are both current, the one that began later is inside the other. */
export function innermost(a: Scope | undefined, b: Scope | undefined): Scope | undefined {
  const [first, second] = [nearestOpen(a), nearestOpen(b)];
  return first && second && second.span.number > first.span.number ? second : (first ?? second);
}

/** A framework calls its listeners in turn, so a later one may now open a span of its own for this agent. */
export function announceAgent(agent: Scope): void {
  announced = agent;
  queueMicrotask(() => {
    announced = undefined;
  });
}

function frameworkScopeOf(span: object): Scope | undefined {
  const scope = positions.get(span)?.scope;
  return scope?.onCall ? scope : undefined;
}

/** The scope of a span that a library begins. `parent` is the span that the library names as its parent. */
export function scopeOfLibrarySpan(span: Partial<ReadableSpan>, parent: object | undefined): Scope | undefined {
  const isAgent = announced && (span.attributes?.[GEN_AI.operation] === "invoke_agent" || span.name?.startsWith("ai."));
  return innermost(scopes.getStore(), isAgent ? announced : parent && frameworkScopeOf(parent));
}

export const positions = new WeakMap<object, SpanPosition>();

export const isGenAi = (span: Partial<ReadableSpan>): boolean =>
  Object.keys(span.attributes ?? {}).some((key) => GEN_AI_KEY.test(key));

export function activeSpan(): AppSpan | null {
  const active = appContextManager()?.active();
  return (active && trace.getSpan(active)) ?? null;
}

export function currentParent(scope: Scope | undefined, span: AppSpan | null = activeSpan()): Parent | undefined {
  const position = span && positions.get(span);
  if (position && (position.scope === scope || !scope)) return position;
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
    return currentParent(scope, span);
  }
  const position = positions.get(span);
  if (position) position.isSuperseded = true;
  if (position) return position.parent;
  const above = span.parentSpanContext;
  return scope?.span ?? (above && { ...above, isRemote: true, resource: span.resource });
}
