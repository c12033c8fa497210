/** Until the application registers a tracer provider, this one receives the spans that libraries create. */
import type { Tracer, TracerProvider } from "@opentelemetry/api";
import { FallbackContextManager } from "../otel/fallback-context-manager.ts";
import { appProvider, installFallbacks } from "../otel/global-registry.ts";
import { context, ProxyTracerProvider, resources, tracing } from "../otel/library.ts";
import { ForwardingSpanProcessor } from "./span-processor.ts";

/**
 * Some instrumentations write attributes for each message. A long chat then exceeds the default limit of 128, and its
 * token usage is dropped.
 */
const ATTRIBUTE_LIMIT = 10_000;

export function installFallbackProvider(): void {
  if (appProvider()) return;
  const proxy = new ProxyTracerProvider();
  proxy.setDelegate({ getTracer });
  const manager = new FallbackContextManager();
  installFallbacks({ trace: proxy, context: manager }, ownApiVersion(manager));
}

let own: TracerProvider | undefined;

function ownProvider(): TracerProvider {
  const hasLimit = process.env.OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT || process.env.OTEL_ATTRIBUTE_COUNT_LIMIT;
  own ??= new tracing.BasicTracerProvider({
    sampler: new tracing.AlwaysOnSampler(),
    resource: resources.emptyResource(),
    spanLimits: hasLimit ? {} : { attributeCountLimit: ATTRIBUTE_LIMIT },
    spanProcessors: [new ForwardingSpanProcessor({ ownsSpans: true })],
  });
  return own;
}

/** Instrumentations keep their tracer, so it must follow a provider that registers later. */
function getTracer(...scope: Parameters<TracerProvider["getTracer"]>): Tracer {
  const current = () => (appProvider() ?? ownProvider()).getTracer(...scope);
  return {
    startSpan: (...args) => current().startSpan(...args),
    startActiveSpan: (...args: unknown[]) => {
      const tracer = current();
      return Reflect.apply(tracer.startActiveSpan, tracer, args);
    },
  };
}

/** The API does not export its version, but writes it into a registry that it creates. */
function ownApiVersion(manager: FallbackContextManager): string {
  const key = Symbol.for("opentelemetry.js.api.1");
  const existing = Reflect.get(globalThis, key);
  if (existing) return existing.version;
  context.setGlobalContextManager(manager);
  const { version } = Reflect.get(globalThis, key);
  Reflect.deleteProperty(globalThis, key);
  return version;
}
