/**
 * Sends one OTLP request. The stock exporters cannot be used: they hold the process open while they retry, and they
 * cannot send from an `exit` handler.
 */
import type { Destination } from "./destination.ts";

/** An HTTP status, also for gRPC, or 0 and the cause when there was no reply. */
export interface Delivery {
  status: number;
  cause?: string;
  retryAfterMs?: number;
}

export interface Transports {
  http: typeof import("node:http");
  https: typeof import("node:https");
  http2: typeof import("node:http2");
}

/** Its source also runs in a worker at exit, so it may use nothing but its arguments, and may name no function. */
export function post(node: Transports, to: Destination, body: Uint8Array, done: (delivery: Delivery) => void): void {
  const url = new URL(to.url);
  const signal = AbortSignal.timeout(to.timeoutMs);

  if (to.protocol !== "grpc") {
    const type = to.protocol === "http/json" ? "application/json" : "application/x-protobuf";
    const headers = { ...to.headers, "content-type": type, ...(to.gzip && { "content-encoding": "gzip" }) };
    const transport = url.protocol === "https:" ? node.https : node.http;
    const request = transport.request(url, { method: "POST", headers, signal, ...to.tls }, (reply) => {
      reply.on("error", () => {}).resume();
      done({ status: reply.statusCode ?? 0, retryAfterMs: Number(reply.headers["retry-after"]) * 1000 });
    });
    request.on("socket", (socket) => socket.unref());
    request.on("error", (error: NodeJS.ErrnoException) => done({ status: 0, cause: error.code ?? error.message }));
    request.end(body);
    return;
  }

  const statuses: Record<string, number> = { 0: 200, 3: 400, 7: 403, 12: 404, 16: 401 };
  const prefix = Buffer.from([Number(to.gzip), 0, 0, 0, 0]);
  prefix.writeUInt32BE(body.length, 1);
  const session = node.http2.connect(url.origin, to.tls).on("error", () => {});
  session.unref();
  const headers = {
    ...to.headers,
    ":method": "POST",
    ":path": "/opentelemetry.proto.collector.trace.v1.TraceService/Export",
    "content-type": "application/grpc",
    "grpc-encoding": to.gzip ? "gzip" : "identity",
    te: "trailers",
  };
  const stream = session.request(headers, { signal });
  let code: unknown;
  for (const event of ["response", "trailers"]) {
    stream.on(event, (fields: Record<string, unknown>) => {
      code ??= fields["grpc-status"];
    });
  }
  stream.on("error", () => {}).resume();
  stream.on("close", () => {
    session.destroy();
    done(code === undefined ? { status: 0, cause: "no gRPC reply" } : { status: statuses[String(code)] ?? 503 });
  });
  stream.end(Buffer.concat([prefix, body]));
}
