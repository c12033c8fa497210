/** Records a `fetch` response, whether the application reads, cancels or abandons it. */
import { errorInText } from "../apis/error-body.ts";
import type { ActiveRun } from "../context/active-run.ts";
import { errorReportOf, isAbort } from "../error-report.ts";
import { now } from "../tracing/span.ts";
import { safely } from "../warn.ts";
import { DONE, eventParser, jsonParser } from "./body-parsers.ts";
import type { ModelCall } from "./call.ts";
import { ReadTracker } from "./read-tracker.ts";
import { observeStream, type StreamObserver } from "./stream-observer.ts";

const ERROR_BODY = { bytes: 64 * 1024, waitMs: 1000 };
const NOT_JSON = { type: "invalid_reply", message: "Bad gateway: the reply is not JSON", status: null };

/** Error bodies that are being read, which `flush` waits for. */
export const pendingErrorBodies = new Set<Promise<void>>();
/** Some Node releases cancel a response's body when its clone is collected. */
const clones = new WeakMap<Response, Response>();

export function recordResponse(
  call: ModelCall,
  response: Response,
  signal: AbortSignal | undefined,
  run?: ActiveRun,
): void {
  const { status, headers, body } = response;
  call.recordHeaders(status, (name) => headers.get(name));
  // A polyfill's body, or a mock's, may be no web stream.
  const isReadable = typeof body?.getReader === "function" && !body.locked;
  if (status >= 400) {
    const pending = (isReadable ? readErrorBody(response) : Promise.resolve("")).then((text) => {
      pendingErrorBodies.delete(pending);
      safely(() => call.fail(errorInText(text)));
    });
    pendingErrorBodies.add(pending);
  } else if (isReadable) {
    const type = headers.get("content-type") ?? "";
    const isEvents = type.includes("event-stream") || (call.request.stream === true && !type.includes("json"));
    observeStream(body, releasingObserver(recorderOf(call, isEvents, signal), run));
  } else {
    call.end();
  }
}

/** Reads the reply to a poll, a resumed stream or a cancellation. If that request fails, the call itself has not. */
export function recordFollowUp(
  call: ModelCall,
  response: Response,
  signal: AbortSignal | undefined,
  run?: ActiveRun,
): void {
  const { ok, headers, body } = response;
  if (!ok || typeof body?.getReader !== "function" || body.locked) return;
  const isEvents = headers.get("content-type")?.includes("event-stream") === true;
  observeStream(body, releasingObserver(recorderOf(call, isEvents, signal), run));
}

/** Ends a call by the error that `fetch` or a read gave. */
export function endByError(call: ModelCall, error: unknown, signal: AbortSignal | undefined): void {
  const report = errorReportOf(error);
  const isTimeout = report.type.startsWith("TimeoutError");
  if (!isTimeout && (isAbort(error) || signal?.aborted)) call.cancel();
  else call.fail(report);
}

/** A client that retries throws the error's body away unread, so a clone is read. */
async function readErrorBody(response: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  try {
    const clone = response.clone();
    clones.set(response, clone);
    const reader = (clone.body as ReadableStream<Uint8Array>).getReader();
    const stop = () => void reader.cancel().catch(() => {});
    const timer = setTimeout(stop, ERROR_BODY.waitMs).unref();
    for (let size = 0, read = await reader.read(); !read.done; read = await reader.read()) {
      chunks.push(read.value);
      size += read.value.length;
      if (size > ERROR_BODY.bytes) stop();
    }
    clearTimeout(timer);
  } catch {
    // Without a body, the error is classified by its status.
  }
  return Buffer.concat(chunks).toString("utf8", 0, ERROR_BODY.bytes);
}

interface Recorder extends StreamObserver {
  isOver(): boolean;
}

/**
 * Node keeps a response's stream until the next full garbage collection, and with it everything that its observer
 * refers to. This observer drops its reference to the call, with its prompt and answer, as soon as the call has ended.
 */
function releasingObserver(recorder: Recorder, run: ActiveRun | undefined): StreamObserver {
  let open: Recorder | undefined = recorder;
  const release = () => {
    if (open?.isOver()) open = undefined;
  };
  return {
    onRead: () => open?.onRead(),
    onChunk(bytes) {
      open?.onChunk(bytes);
      release();
      if (!open) run?.throwIfStopped();
    },
    onDone() {
      open?.onDone();
      release();
      // A reply that asks for a forbidden tool must not reach the application's loop.
      run?.throwIfStopped();
    },
    onError(error) {
      open?.onError(error);
      release();
    },
    onCancel() {
      open?.onCancel();
      release();
    },
  };
}

function recorderOf(call: ModelCall, isEvents: boolean, signal: AbortSignal | undefined): Recorder {
  const tracker = new ReadTracker(call, isEvents, signal);
  const isStream = isEvents || call.request.stream === true;
  const take = (payload: unknown) => {
    if (payload !== DONE) safely(() => call.read(payload, isEvents));
    // Some clients stop reading at the last event or at an error, and do not cancel the stream.
    if (payload === DONE || (isStream && call.reply.failure)) tracker.end(() => call.end());
  };
  const parser = isEvents ? eventParser(take) : jsonParser(take, isStream);
  /** How long the response waited for the application's first read. This time is not counted as the provider's. */
  let unreadMs: number | undefined;

  return {
    isOver: () => tracker.isOver,
    onRead() {
      unreadMs ??= now() - tracker.lastReadAt;
      tracker.readStarted();
    },
    onChunk(bytes) {
      tracker.readFinished();
      if (!tracker.isOver) safely(() => parser.write(bytes));
    },
    onDone() {
      tracker.end(() => {
        if (!parser.end()) call.fail(NOT_JSON);
        else if (isEvents) call.endStream();
        else call.end(now() - (unreadMs ?? 0));
      });
    },
    onError: (error) => tracker.end(() => (call.reply.complete ? call.end() : endByError(call, error, signal))),
    onCancel: () => tracker.end(() => call.cancel()),
  };
}
