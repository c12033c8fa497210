import type { Destination } from "./destination.ts";

/** One OTLP request as plain data, so that a worker thread can send it too. */
export interface ExportRequest {
  url: string;
  isGrpc: boolean;
  headers: Record<string, string>;
  body: Uint8Array;
  /** Options for the socket. `path` is that of a Unix socket. */
  connection: Destination["tls"] & { path?: string };
  timeoutMs: number;
}

const GRPC_HEADERS = {
  ":method": "POST",
  ":path": "/opentelemetry.proto.collector.trace.v1.TraceService/Export",
  "content-type": "application/grpc",
  te: "trailers",
};

/** `body` is already compressed if the destination asks for gzip. */
export function requestOf(
  { url, socketPath, protocol, headers, gzip, tls, timeoutMs }: Destination,
  body: Uint8Array,
): ExportRequest {
  const connection = { ...tls, ...(socketPath && { path: socketPath }) };
  const common = { url, connection, timeoutMs, isGrpc: protocol === "grpc" };
  if (common.isGrpc) {
    const encoding = gzip ? "gzip" : "identity";
    return {
      ...common,
      headers: { ...headers, ...GRPC_HEADERS, "grpc-encoding": encoding },
      body: grpcFrame(body, gzip),
    };
  }
  const type = protocol === "http/json" ? "application/json" : "application/x-protobuf";
  return {
    ...common,
    headers: { ...headers, "content-type": type, ...(gzip && { "content-encoding": "gzip" }) },
    body,
  };
}

/** A gRPC message starts with a compression flag and its length. */
function grpcFrame(message: Uint8Array, isCompressed: boolean): Uint8Array {
  const prefix = Buffer.from([Number(isCompressed), 0, 0, 0, 0]);
  prefix.writeUInt32BE(message.length, 1);
  return Buffer.concat([prefix, message]);
}
