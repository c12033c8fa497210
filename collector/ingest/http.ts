import type { IncomingMessage } from "node:http";
import { CONTENT_TYPES, type Encoding } from "../../src/otlp/decode.ts";
import { authorize } from "../auth/authorize.ts";
import { ApiError } from "../http/api-error.ts";
import { mediaType, readBody } from "../http/body.ts";
import type { App } from "../http/server.ts";
import type { Installation } from "../installation.ts";
import { BufferPool } from "./buffer-pool.ts";
import type { ExportRequest } from "./receiver.ts";
import { SOURCE_HEADER } from "./source-header.ts";

export const OTLP_ROUTES: Record<string, ExportRequest["signal"]> = {
  "/v1/traces": "span",
  "/v1/logs": "log",
  "/v1/metrics": "metric",
  "/api/public/otel/v1/traces": "span",
};

export function encodingOf(request: IncomingMessage): Encoding | undefined {
  const type = mediaType(request);
  if (type === CONTENT_TYPES.json) return "json";
  return type === CONTENT_TYPES.protobuf || type === "application/protobuf" ? "protobuf" : undefined;
}

export function addOtlpRoutes(app: App, installation: Installation): void {
  const bodies = new BufferPool();
  for (const [path, signal] of Object.entries(OTLP_ROUTES)) {
    app.post(path, async (context) => {
      const request = context.env.incoming;
      const { collector } = await authorize(installation, "ingest", context);
      const encoding = encodingOf(request);
      if (!encoding)
        throw new ApiError(415, `the content type must be ${CONTENT_TYPES.protobuf} or ${CONTENT_TYPES.json}`);

      collector.pipeline.receiver.admit(signal);
      const imported = request.headers[SOURCE_HEADER] === "import";
      const reply = await collector.budget.track((reserve) =>
        bodies.use(async (buffer) => {
          const body = await readBody(request, reserve, buffer);
          return collector.pipeline.receiver.receive({ signal, encoding, imported, body });
        }),
      );
      return context.body(new Uint8Array(reply), 200, { "content-type": CONTENT_TYPES[encoding] });
    });
  }
}
