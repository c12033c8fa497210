import { MessageChannel, receiveMessageOnPort, Worker } from "node:worker_threads";
import type { ExportRequest } from "./request.ts";
import { type ExportResponse, MAX_RESPONSE_BYTES, TIMED_OUT } from "./response.ts";
import { type ExportResult, resultOf } from "./result.ts";

/** The longest that the exit waits for each response. */
const MAX_WAIT_MS = 2000;
/** The first wait includes the worker's start, which is slow on a busy machine. */
const WORKER_START_MS = 1000;
/** One temporary failure may be due to its batch. A second one shows that the collector is in trouble. */
const MAX_FAILURES = 2;

/**
 * Does what transport.ts does, for each request in order, and posts the responses to `port`. It is text, because an
 * application that is bundled into one file has no other file to load, and because a transpiler rewrites a function to
 * call helpers that the worker would not have. It needs no timeout: the process ends it.
 */
const WORKER = `
const { requests, port, done, maxBytes } = require("node:worker_threads").workerData;

function readBody(stream, { chunks }) {
  let bytes = 0;
  return stream.on("data", (chunk) => {
    if (bytes < maxBytes) chunks.push(new Uint8Array(chunk));
    bytes += chunk.length;
  });
}

function sendHttp({ url, headers, body, connection }, response, end) {
  const { request } = require(new URL(url).protocol === "https:" ? "node:https" : "node:http");
  request(url, { method: "POST", headers, ...connection }, (incoming) => {
    response.status = incoming.statusCode;
    response.headers = incoming.headers;
    readBody(incoming, response).on("error", end).on("close", end);
  }).on("error", end).end(body);
}

function sendGrpc({ url, headers, body, connection }, response, end) {
  const session = require("node:http2").connect(new URL(url).origin, connection);
  const close = (error) => {
    end(error?.cause ?? error);
    session.destroy();
  };
  const readFields = (fields) => {
    Object.assign(response.headers, fields);
    response.status = response.headers[":status"];
  };
  const stream = session.on("error", close).request(headers);
  stream.on("response", readFields).on("trailers", readFields).on("error", close).on("close", close);
  readBody(stream, response).on("end", () => response.status && close()).end(body);
}

(async () => {
  for (const [index, request] of requests.entries()) {
    const response = { headers: {}, chunks: [] };
    const send = request.isGrpc ? sendGrpc : sendHttp;
    const error = await new Promise((end) => send(request, response, end)).catch((thrown) => thrown);
    port.postMessage({ ...response, error: error && (error.code ?? error.message) });
    Atomics.store(done, index, 1);
    Atomics.notify(done, index);
  }
})();`;

/**
 * In an `exit` handler the event loop no longer runs, so a worker thread sends while this thread blocks.
 * Returns the results of the requests that it waited for.
 */
export function sendRequestsSync(requests: ExportRequest[]): ExportResult[] {
  const done = new Int32Array(new SharedArrayBuffer(4 * requests.length));
  const { port1: responses, port2: port } = new MessageChannel();
  const workerData = { requests, port, done, maxBytes: MAX_RESPONSE_BYTES };
  const options = { eval: true, workerData, transferList: [port], execArgv: [], env: {} };
  new Worker(WORKER, options).on("error", () => {}).unref();

  const results: ExportResult[] = [];
  let failures = 0;
  for (const [index, request] of requests.entries()) {
    Atomics.wait(done, index, 0, Math.min(request.timeoutMs, MAX_WAIT_MS) + (index === 0 ? WORKER_START_MS : 0));
    const response: ExportResponse | undefined = receiveMessageOnPort(responses)?.message;
    const result = resultOf(request, response ?? { headers: {}, chunks: [], error: TIMED_OUT });
    results.push(result);
    if (!response || (result.outcome === "retryable" && ++failures === MAX_FAILURES)) break;
  }
  return results;
}
