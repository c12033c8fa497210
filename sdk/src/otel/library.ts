/** The one place that loads the OpenTelemetry SDK. */
import { removeRequireShim } from "./require-shim.ts";

export { context, ProxyTracerProvider, ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
export { AsyncLocalStorageContextManager } from "@opentelemetry/context-async-hooks";
export { getSharedConfigurationFromEnvironment } from "@opentelemetry/otlp-exporter-base/node-http";
export { JsonTraceSerializer, ProtobufTraceSerializer } from "@opentelemetry/otlp-transformer";
export { core, resources, tracing } from "@opentelemetry/sdk-node";

removeRequireShim();
