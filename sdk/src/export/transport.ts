/**
 * Sends one OTLP request on a socket that does not keep the process alive. OpenTelemetry's exporters hold the process
 * open while they retry, and cannot send from an `exit` handler.
 */
import http from "node:http";
import https from "node:https";
import type { ExportRequest, ExportResponse } from "./request.ts";

type Respond = (response: ExportResponse) => void;

/** Never rejects. The request starts before this returns, so it runs in the caller's OpenTelemetry context. */
export const sendRequest = (request: ExportRequest): Promise<ExportResponse> =>
  new Promise<ExportResponse>((respond) => (request.isGrpc ? sendGrpc : sendHttp)(request, respond)).catch(
    (error: NodeJS.ErrnoException) => ({ cause: error.code }),
  );

function sendHttp({ url, headers, body, tls, timeoutMs }: ExportRequest, respond: Respond): void {
  const target = new URL(url);
  const options = { method: "POST", headers, signal: AbortSignal.timeout(timeoutMs), ...tls };
  const request = (target.protocol === "https:" ? https : http).request(target, options, (response) => {
    response.on("error", () => {}).resume();
    respond({ code: response.statusCode, retryAfterMs: Number(response.headers["retry-after"]) * 1000 });
  });
  request.on("socket", (socket) => socket.unref());
  request.on("error", (error: NodeJS.ErrnoException) => respond({ cause: error.code ?? error.message }));
  request.end(body);
}

function sendGrpc({ url, headers, body, tls, timeoutMs }: ExportRequest, respond: Respond): void {
  // Only gRPC needs this module, and it takes about as long to load as all of the SDK's own code.
  const session = process.getBuiltinModule("node:http2").connect(new URL(url).origin, tls);
  session.on("error", () => {}).unref();
  const stream = session.request(headers, { signal: AbortSignal.timeout(timeoutMs) });
  let code: unknown;
  // A call that fails at once has its status in the headers, and no trailers.
  for (const event of ["response", "trailers"]) {
    stream.on(event, (fields: Record<string, unknown>) => {
      code ??= fields["grpc-status"];
    });
  }
  stream.on("error", () => {}).resume();
  stream.on("close", () => {
    session.destroy();
    respond(code === undefined ? { cause: "no gRPC reply" } : { code: Number(code) });
  });
  stream.end(body);
}
