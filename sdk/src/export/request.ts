import type { Destination } from "./destination.ts";

/** One OTLP request as plain data, so that a worker thread can send it too. */
export interface ExportRequest {
  url: string;
  isGrpc: boolean;
  headers: Record<string, string>;
  body: Uint8Array;
  tls: Destination["tls"];
  timeoutMs: number;
}

export interface ExportResponse {
  /** The HTTP status, or the `grpc-status` of a gRPC call. It is undefined if no response came. */
  code?: number;
  /** Why no response came. */
  cause?: string;
  retryAfterMs?: number;
}

export interface ExportResult extends Omit<ExportResponse, "code"> {
  /** An HTTP status, also for gRPC, or 0 if no response came. */
  status: number;
}

const GRPC_HEADERS = {
  ":method": "POST",
  ":path": "/opentelemetry.proto.collector.trace.v1.TraceService/Export",
  "content-type": "application/grpc",
  te: "trailers",
};

/** OK, INVALID_ARGUMENT, PERMISSION_DENIED, UNIMPLEMENTED and UNAUTHENTICATED. Any other code is retried like a 503. */
const HTTP_STATUS_OF_GRPC: Record<number, number> = { 0: 200, 3: 400, 7: 403, 12: 404, 16: 401 };

/** `body` is already compressed if the destination asks for gzip. */
export function requestOf(
  { url, protocol, headers, gzip, tls, timeoutMs }: Destination,
  body: Uint8Array,
): ExportRequest {
  const common = { url, tls, timeoutMs, isGrpc: protocol === "grpc" };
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

export function resultOf({ isGrpc }: ExportRequest, { code, ...rest }: ExportResponse): ExportResult {
  if (code === undefined) return { ...rest, status: 0 };
  return { ...rest, status: isGrpc ? (HTTP_STATUS_OF_GRPC[code] ?? 503) : code };
}

export const isSuccess = ({ status }: ExportResult): boolean => status >= 200 && status < 300;

export const isRetryable = ({ status }: ExportResult): boolean => [0, 408, 429, 502, 503, 504].includes(status);
