/** Decides what a response means for its batch, by the rules of the OTLP specification. */
import { unescape as percentDecode } from "node:querystring";
import { gunzipSync } from "node:zlib";
import { JsonTraceSerializer, ProtobufTraceSerializer } from "../otel/library.ts";
import type { ExportRequest } from "./request.ts";
import { type ExportResponse, MAX_RESPONSE_BYTES, TIMED_OUT } from "./response.ts";
import { decodeRpcStatus } from "./rpc-status.ts";

export interface ExportResult {
  /** Only a `retryable` batch is sent again. `overflow` means that the queue had no room for it. */
  outcome: "accepted" | "partial" | "retryable" | "rejected" | "overflow";
  /** A short name for what went wrong, such as `status 401`, `UNAVAILABLE` or `ECONNREFUSED`. */
  cause?: string;
  /** The collector's own explanation. */
  message?: string;
  /** The collector asks for less traffic, so the failure is not due to this batch. */
  isThrottled?: boolean;
  retryAfterMs?: number;
}

/** The specification does not list 408. Runlight's collector sends it for an upload that stalled, which may not recur. */
const RETRYABLE_STATUSES = [408, 429, 502, 503, 504];
const THROTTLING_STATUSES = [429, 503];

/** The names of gRPC's codes, by number. */
const GRPC_CODES = [
  ...["OK", "CANCELLED", "UNKNOWN", "INVALID_ARGUMENT", "DEADLINE_EXCEEDED", "NOT_FOUND", "ALREADY_EXISTS"],
  ...["PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION", "ABORTED", "OUT_OF_RANGE", "UNIMPLEMENTED"],
  ...["INTERNAL", "UNAVAILABLE", "DATA_LOSS", "UNAUTHENTICATED"],
];
const RETRYABLE_CODES = ["CANCELLED", "DEADLINE_EXCEEDED", "ABORTED", "OUT_OF_RANGE", "UNAVAILABLE", "DATA_LOSS"];
const GRPC_PREFIX_BYTES = 5;

export function resultOf({ isGrpc }: ExportRequest, response: ExportResponse): ExportResult {
  const { status, headers, chunks, error } = response;
  const body = Buffer.concat(chunks);
  if (isGrpc && "grpc-status" in headers) return grpcResult(headers, body);
  // A proxy in front of a gRPC server answers with a plain HTTP status.
  if (status && !(isGrpc && status < 300)) return httpResult(status, headers, body);
  return { outcome: "retryable", cause: error === TIMED_OUT ? "no reply in time" : (error ?? "no gRPC status") };
}

function httpResult(status: number, headers: ExportResponse["headers"], body: Buffer): ExportResult {
  const type = String(headers["content-type"]);
  const isJson = type.includes("json");
  if (status < 300) {
    if (type.startsWith("text/")) return { outcome: "accepted" };
    return successOf(() => (isJson ? JsonTraceSerializer : ProtobufTraceSerializer).deserializeResponse(body));
  }
  const message = ifReadable(() => {
    if (type.startsWith("text/plain")) return String(body);
    return isJson ? JSON.parse(String(body)).message : decodeRpcStatus(body).message;
  });
  const failure = { cause: `status ${status}`, message };
  if (!RETRYABLE_STATUSES.includes(status)) return { ...failure, outcome: "rejected" };
  const stated = String(headers["retry-after"]);
  const retryAfterMs = Number.isNaN(Number(stated)) ? Date.parse(stated) - Date.now() : Number(stated) * 1000;
  const isThrottled = THROTTLING_STATUSES.includes(status) || retryAfterMs > 0;
  return { ...failure, outcome: "retryable", isThrottled, retryAfterMs };
}

function grpcResult(fields: ExportResponse["headers"], body: Buffer): ExportResult {
  const code = GRPC_CODES[Number(fields["grpc-status"])] ?? "UNKNOWN";
  if (code === "OK") return successOf(() => ProtobufTraceSerializer.deserializeResponse(grpcMessage(body)));
  const details = Buffer.from(String(fields["grpc-status-details-bin"] ?? ""), "base64");
  const retryAfterMs = ifReadable(() => decodeRpcStatus(details).retryAfterMs);
  const hasRetryInfo = retryAfterMs !== undefined;
  const failure = { cause: code, message: percentDecode(String(fields["grpc-message"] ?? "")) };
  // Without `RetryInfo`, this code usually means that the request is too large, which no retry changes.
  const isRetryable = code === "RESOURCE_EXHAUSTED" ? hasRetryInfo : RETRYABLE_CODES.includes(code);
  if (!isRetryable) return { ...failure, outcome: "rejected" };
  return { ...failure, outcome: "retryable", isThrottled: code === "UNAVAILABLE" || hasRetryInfo, retryAfterMs };
}

function grpcMessage(frame: Buffer): Buffer {
  const message = frame.subarray(GRPC_PREFIX_BYTES);
  return frame[0] === 1 ? gunzipSync(message, { maxOutputLength: MAX_RESPONSE_BYTES }) : message;
}

/** A success can still name spans that were rejected, or carry a warning. */
function successOf(decode: () => ReturnType<typeof JsonTraceSerializer.deserializeResponse>): ExportResult {
  const { rejectedSpans, errorMessage: message } = ifReadable(() => decode().partialSuccess) ?? {};
  const rejected = Number(rejectedSpans);
  if (rejected > 0) return { outcome: "partial", cause: `${rejected} in one batch`, message };
  return message ? { outcome: "accepted", cause: "warning", message } : { outcome: "accepted" };
}

/** The status decides what happens to a batch. A body that cannot be read, such as a proxy's page, adds nothing. */
function ifReadable<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
