import type { Span as ApiSpan, Context } from "@opentelemetry/api";
import { RUNLIGHT } from "../../../src/contract/attributes.ts";
import { isGenAi, parentHere, places, scopes } from "../context/scope.ts";
import { exportSpan } from "../export/exporter.ts";
import { flush } from "../flush.ts";
import { SpanStatusCode, trace } from "../otel/library.ts";
import type { Ended } from "../otel/readable-span.ts";
import { concealAttributes, concealStatus } from "../privacy/forwarded.ts";
import { began, finished, type Unfinished, watchExit } from "../tracing/open-spans.ts";
import { inRun, resourceFor } from "../tracing/resource.ts";
import { sampling } from "../tracing/sampler.ts";
import { guarded } from "../warn.ts";

/** OpenTelemetry's `SpanProcessor`, typed loosely so that it fits every version of the SDK. */
export interface SpanProcessor {
  onStart(span: object, parentContext: object): void;
  onEnd(span: object): void;
  forceFlush(): Promise<void>;
  shutdown(): Promise<void>;
}

/**
 * Sends the spans of your own tracer provider to Runlight too, under the same privacy rules as the SDK's.
 *
 *     new NodeSDK({ spanProcessors: [yourProcessor, spanProcessor()] }).start();
 */
export const spanProcessor = (): SpanProcessor => new Forwarder({ ownsSpans: false });

/** Sends a copy of each span. The original is left as it is for other processors. */
export class Forwarder implements SpanProcessor {
  /** Only spans of our own provider may be ended by us at exit. */
  readonly #open: WeakMap<object, Unfinished> | undefined;

  constructor({ ownsSpans }: { ownsSpans: boolean }) {
    this.#open = ownsSpans ? new WeakMap() : undefined;
  }

  onStart(span: ApiSpan & Ended, parentContext: Context): void {
    guarded(() => {
      const scope = scopes.getStore();
      const context = span.spanContext();
      const parent = parentHere(scope, trace.getSpan(parentContext) ?? null);
      const traceId = parent?.traceId ?? context.traceId;
      const { resource } = span;
      places.set(span, { traceId, spanId: context.spanId, resource, parent, scope, isGenAi: isGenAi(span) });
      if (!this.#open) return;
      const work = { interrupt: (crash: Error | undefined) => interrupt(span, crash) };
      this.#open.set(span, work);
      began(work);
    });
  }

  onEnd(span: Ended): void {
    const work = this.#open?.get(span);
    if (work) finished(work);
    guarded(() => forward(span));
  }

  async forceFlush(): Promise<void> {
    await flush();
  }

  shutdown(): Promise<void> {
    return this.forceFlush();
  }
}

function interrupt(span: ApiSpan, crash: Error | undefined): void {
  if (crash) span.setStatus({ code: SpanStatusCode.ERROR, message: crash.message });
  else span.setAttribute(RUNLIGHT.cancelled, true);
  span.end();
}

function forward(span: Ended): void {
  const place = places.get(span);
  const { keeps, traceState } = sampling();
  if (!place || place.isSuperseded || !keeps(place.traceId)) return;
  const { traceId, spanId, parent } = place;
  const context = { traceId, spanId, traceFlags: 1, traceState };
  watchExit();
  exportSpan({
    name: span.name,
    kind: span.kind,
    spanContext: () => context,
    parentSpanContext: parent && { traceId, spanId: parent.spanId, traceFlags: 1, isRemote: parent.isRemote },
    startTime: span.startTime,
    endTime: span.endTime,
    duration: span.duration,
    status: concealStatus(span),
    attributes: concealAttributes(span.attributes),
    links: span.links.map((link) => ({ ...link, attributes: concealAttributes(link.attributes) })),
    events: span.events.map((event) => ({ ...event, attributes: concealAttributes(event.attributes) })),
    ended: true,
    resource: inRun(resourceFor(span.resource), place.scope?.run?.shared[RUNLIGHT.runId]),
    instrumentationScope: span.instrumentationScope,
    droppedAttributesCount: span.droppedAttributesCount,
    droppedEventsCount: span.droppedEventsCount,
    droppedLinksCount: span.droppedLinksCount,
  });
}
