import type { JsonTraceSerializer } from "./library.ts";

/** A finished span, as OpenTelemetry's serializers and processors know it. */
export type Ended = Parameters<typeof JsonTraceSerializer.serializeRequest>[0][number];

export type Resource = Ended["resource"];
