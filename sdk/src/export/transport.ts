/**
 * Sends one OTLP request on a socket that does not keep the process alive. OpenTelemetry's exporters hold the process
 * open while they retry, and cannot send from an `exit` handler.
 */
import http from "node:http";
import https from "node:https";
import type { Readable } from "node:stream";
import type { ExportRequest } from "./request.ts";
import { type ExportResponse, MAX_RESPONSE_BYTES } from "./response.ts";

/** Fills in `response`, and calls `end` when it is complete or has failed. */
type Transport = (
  request: ExportRequest,
  response: ExportResponse,
  end: (error?: NodeJS.ErrnoException) => void,
) => void;

/** Never rejects. The request starts before this returns, so it runs in the caller's OpenTelemetry context. */
export function sendRequest(request: ExportRequest): Promise<ExportResponse> {
  const response: ExportResponse = { headers: {}, chunks: [] };
  return new Promise<NodeJS.ErrnoException | undefined>((end) =>
    (request.isGrpc ? sendGrpc : sendHttp)(request, response, end),
  )
    .catch((error: NodeJS.ErrnoException) => error)
    .then((error) => ({ ...response, error: error && (error.code ?? error.message) }));
}

const sendHttp: Transport = ({ url, headers, body, connection, timeoutMs }, response, end) => {
  const target = new URL(url);
  const options = { method: "POST", headers, signal: AbortSignal.timeout(timeoutMs), ...connection };
  const request = (target.protocol === "https:" ? https : http).request(target, options, (incoming) => {
    response.status = incoming.statusCode;
    response.headers = incoming.headers;
    readBody(incoming, response).on("error", end).on("close", end);
  });
  request.on("socket", (socket) => socket.unref());
  request.on("error", end).end(body);
};

const sendGrpc: Transport = ({ url, headers, body, connection, timeoutMs }, response, end) => {
  // Only gRPC needs this module, and it takes about as long to load as all of the SDK's own code.
  const session = process.getBuiltinModule("node:http2").connect(new URL(url).origin, connection);
  const close = (error?: NodeJS.ErrnoException) => {
    // If the connection failed, the stream's error only wraps the reason.
    end(error?.code === "ERR_HTTP2_STREAM_CANCEL" ? ((error.cause as Error | undefined) ?? error) : error);
    session.destroy();
  };
  session.on("error", close).unref();
  const readFields = (fields: Record<string, unknown>) => {
    Object.assign(response.headers, fields);
    response.status = Number(response.headers[":status"]);
  };
  try {
    const stream = session.request(headers, { signal: AbortSignal.timeout(timeoutMs) });
    // A call that fails at once has its status in the headers, and no trailers.
    stream.on("response", readFields).on("trailers", readFields).on("error", close).on("close", close);
    // A server that rejects a call may never read the rest of it, and the stream then stays open.
    readBody(stream, response).on("end", () => response.status && close());
    stream.end(body);
  } catch (error) {
    close(error as Error);
  }
};

function readBody(stream: Readable, { chunks }: ExportResponse): Readable {
  let bytes = 0;
  return stream.on("data", (chunk: Buffer) => {
    if (bytes < MAX_RESPONSE_BYTES) chunks.push(chunk);
    bytes += chunk.length;
  });
}
