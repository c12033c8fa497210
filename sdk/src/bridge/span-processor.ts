import type { Span as ApiSpan, Context } from "@opentelemetry/api";
import { RUNLIGHT } from "../../../src/contract/attributes.ts";
import { maskSecrets } from "../../../src/contract/masking.ts";
import { currentParent, isGenAi, positions, scopeOfLibrarySpan } from "../context/scope.ts";
import { exportSpan } from "../export/exporter.ts";
import { flush } from "../flush.ts";
import { Framework } from "../frameworks/framework.ts";
import { SpanStatusCode, trace } from "../otel/library.ts";
import type { ReadableSpan } from "../otel/readable-span.ts";
import { sanitizeAttributes, sanitizeStatus } from "../privacy/forwarded.ts";
import { installExitHandler, type OpenSpan, trackOpenSpan, untrackOpenSpan } from "../tracing/open-spans.ts";
import { resourceFor, withRunId } from "../tracing/resource.ts";
import { samplerFor } from "../tracing/sampler.ts";
import { safely } from "../warn.ts";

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
export const spanProcessor = (): SpanProcessor => new ForwardingSpanProcessor({ ownsSpans: false });

/** Sends a copy of each span. The original is left as it is for other processors. */
export class ForwardingSpanProcessor implements SpanProcessor {
  /**
   * Set only for the fallback provider, because the SDK must not end the spans of the application's provider at exit.
   */
  readonly #open: WeakMap<object, OpenSpan> | undefined;

  constructor({ ownsSpans }: { ownsSpans: boolean }) {
    this.#open = ownsSpans ? new WeakMap() : undefined;
  }

  onStart(span: ApiSpan & ReadableSpan, parentContext: Context): void {
    safely(() => {
      const above = trace.getSpan(parentContext);
      const scope = scopeOfLibrarySpan(span, above);
      const context = span.spanContext();
      const parent = currentParent(scope, above ?? null);
      positions.set(span, {
        // A framework's agent can take the span below it, or move to the trace of a run that it resumes.
        get traceId(): string {
          return this.parent?.traceId ?? context.traceId;
        },
        ...{ spanId: context.spanId, resource: span.resource, parent, scope, isGenAi: isGenAi(span) },
      });
      Framework.noteInstrumentation(span.instrumentationScope?.name);
      if (!this.#open) return;
      const work = { interrupt: (crash: Error | undefined) => interrupt(span, crash) };
      this.#open.set(span, work);
      trackOpenSpan(work);
    });
  }

  onEnd(span: ReadableSpan): void {
    const work = this.#open?.get(span);
    if (work) untrackOpenSpan(work);
    safely(() => forward(span));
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

function forward(span: ReadableSpan): void {
  const position = positions.get(span);
  const { shouldSample, traceState } = samplerFor(span.attributes, position?.scope?.run !== undefined);
  if (!position || position.isSuperseded || !shouldSample(position.traceId)) return;
  if (Framework.isRepeatedBy(span.instrumentationScope?.name)) return;
  const { traceId, spanId, parent } = position;
  const context = { traceId, spanId, traceFlags: 1, traceState };
  installExitHandler();
  exportSpan({
    name: maskSecrets(span.name),
    kind: span.kind,
    spanContext: () => context,
    parentSpanContext: parent && { traceId, spanId: parent.spanId, traceFlags: 1, isRemote: parent.isRemote },
    startTime: span.startTime,
    endTime: span.endTime,
    duration: span.duration,
    status: sanitizeStatus(span),
    attributes: sanitizeAttributes(span.attributes),
    links: span.links.map((link) => ({ ...link, attributes: sanitizeAttributes(link.attributes) })),
    events: span.events.map((event) => ({
      ...event,
      name: maskSecrets(event.name),
      attributes: sanitizeAttributes(event.attributes),
    })),
    ended: true,
    resource: withRunId(resourceFor(span.resource), position.scope?.run?.stepAttributes[RUNLIGHT.runId]),
    instrumentationScope: span.instrumentationScope,
    droppedAttributesCount: span.droppedAttributesCount,
    droppedEventsCount: span.droppedEventsCount,
    droppedLinksCount: span.droppedLinksCount,
  });
}
