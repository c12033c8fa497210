import { Worker } from "node:worker_threads";
import { type ExportRequest, type ExportResult, isSuccess, resultOf } from "./request.ts";

/** The longest that the exit waits for each response. */
const MAX_WAIT_MS = 2000;
/** The first wait includes the worker's start, which is slow on a busy machine. */
const WORKER_START_MS = 1000;
const NO_RESPONSE = -1;

/**
 * Sends the requests in order, and stores the code of each response in `codes`. It is text and not a file, because an
 * application that is bundled into one file has no other file to load. It needs no timeout: the process ends it.
 */
const WORKER = `
const { requests, codes, done } = require("node:worker_threads").workerData;

function sendHttp({ url, headers, body, tls }, respond) {
  const { request } = require(new URL(url).protocol === "https:" ? "node:https" : "node:http");
  request(url, { method: "POST", headers, ...tls }, (response) => respond(response.on("error", () => {}).resume().statusCode))
    .on("error", () => respond())
    .end(body);
}

function sendGrpc({ url, headers, body, tls }, respond) {
  const stream = require("node:http2").connect(new URL(url).origin, tls).on("error", () => {}).request(headers);
  const readStatus = (fields) => "grpc-status" in fields && respond(Number(fields["grpc-status"]));
  stream.on("response", readStatus).on("trailers", readStatus).on("error", () => {}).on("close", () => respond());
  stream.resume().end(body);
}

(async () => {
  for (const [index, request] of requests.entries()) {
    const code = await new Promise((respond) => (request.isGrpc ? sendGrpc : sendHttp)(request, respond)).catch(() => {});
    if (code >= 0) Atomics.store(codes, index, code);
    Atomics.store(done, index, 1);
    Atomics.notify(done, index);
  }
})();`;

/**
 * In an `exit` handler the event loop no longer runs, so a worker thread sends while this thread blocks.
 * Returns the first failure, if there is one.
 */
export function sendRequestsSync(requests: ExportRequest[]): ExportResult | undefined {
  const sharedArray = () => new Int32Array(new SharedArrayBuffer(4 * requests.length));
  const [codes, done] = [sharedArray().fill(NO_RESPONSE), sharedArray()];
  const workerData = { requests, codes, done };
  new Worker(WORKER, { eval: true, workerData, execArgv: [], env: {} }).on("error", () => {}).unref();

  for (const [index, request] of requests.entries()) {
    Atomics.wait(done, index, 0, Math.min(request.timeoutMs, MAX_WAIT_MS) + (index === 0 ? WORKER_START_MS : 0));
    const code = Atomics.load(codes, index);
    const result = resultOf(request, code === NO_RESPONSE ? {} : { code });
    if (!isSuccess(result)) return result;
  }
  return undefined;
}
