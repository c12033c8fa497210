import type { JsonTraceSerializer } from "./library.ts";

/** A finished span, as OpenTelemetry's serializers and processors know it. */
export type ReadableSpan = Parameters<typeof JsonTraceSerializer.serializeRequest>[0][number];

export type Resource = ReadableSpan["resource"];
