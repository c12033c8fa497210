/** Follows a `fetch` response to its end, however the application treats it. */
import { errorInText } from "../apis/error-body.ts";
import type { ActiveRun } from "../context/active-run.ts";
import { isAbort, reportOf } from "../error-report.ts";
import { now } from "../tracing/span.ts";
import { guarded } from "../warn.ts";
import { DONE, eventParser, jsonParser } from "./body-parsers.ts";
import type { ModelCall } from "./call.ts";
import { Reading } from "./read-tracker.ts";
import { type Listener, tap } from "./stream-observer.ts";

const ERROR_BODY = { bytes: 64 * 1024, waitMs: 1000 };
const NOT_JSON = { type: "invalid_reply", message: "Bad gateway: the reply is not JSON", status: null };

/** Error bodies that are being read, which `flush` waits for. */
export const errorReads = new Set<Promise<void>>();
/** Some Node releases cancel a response's body when its clone is collected. */
const clones = new WeakMap<Response, Response>();

export function follow(call: ModelCall, response: Response, signal: AbortSignal | undefined, run?: ActiveRun): void {
  const { status, headers, body } = response;
  call.answered(status, (name) => headers.get(name));
  // A polyfill's body, or a mock's, may be no web stream.
  const isReadable = typeof body?.getReader === "function" && !body.locked;
  if (status >= 400) {
    const reading = (isReadable ? errorText(response) : Promise.resolve("")).then((text) => {
      errorReads.delete(reading);
      guarded(() => call.fail(errorInText(text)));
    });
    errorReads.add(reading);
  } else if (isReadable) {
    const type = headers.get("content-type") ?? "";
    const isEvents = type.includes("event-stream") || (call.request.stream === true && !type.includes("json"));
    tap(body, listenerFor(recorderOf(call, isEvents, signal), run));
  } else {
    call.end();
  }
}

/** Ends a call by the error that `fetch` or a read gave. */
export function endByError(call: ModelCall, error: unknown, signal: AbortSignal | undefined): void {
  const report = reportOf(error);
  const isTimeout = report.type.startsWith("TimeoutError");
  if (!isTimeout && (isAbort(error) || signal?.aborted)) call.cancel();
  else call.fail(report);
}

/** A client that retries throws the error's body away unread, so a clone is read. */
async function errorText(response: Response): Promise<string> {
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
    // The status alone must do.
  }
  return Buffer.concat(chunks).toString("utf8", 0, ERROR_BODY.bytes);
}

interface Recorder extends Listener {
  isOver(): boolean;
}

/**
 * Node keeps a response's stream until the next full collection, and with it all that its listener can reach. So this
 * one lets go of the call, with its prompt and its answer, as soon as that is over.
 */
function listenerFor(recorder: Recorder, run: ActiveRun | undefined): Listener {
  let open: Recorder | undefined = recorder;
  const release = () => {
    if (open?.isOver()) open = undefined;
  };
  return {
    reading: () => open?.reading(),
    chunk(bytes) {
      open?.chunk(bytes);
      release();
      if (!open) run?.throwIfStopped();
    },
    done() {
      open?.done();
      release();
      // A reply that asks for a forbidden tool must not reach the application's loop.
      run?.throwIfStopped();
    },
    failed(error) {
      open?.failed(error);
      release();
    },
    cancelled() {
      open?.cancelled();
      release();
    },
  };
}

function recorderOf(call: ModelCall, isEvents: boolean, signal: AbortSignal | undefined): Recorder {
  const reading = new Reading(call, isEvents, signal);
  const isStream = isEvents || call.request.stream === true;
  const take = (payload: unknown) => {
    if (payload !== DONE) guarded(() => call.read(payload, isEvents));
    // Some clients walk away from a stream at its last event or at an error, without a cancel.
    if (payload === DONE || (isStream && call.reply.failure)) reading.end(() => call.end());
  };
  const parser = isEvents ? eventParser(take) : jsonParser(take, isStream);
  /** How long a whole reply lay there before the application turned to it. That is not the provider's time. */
  let unreadMs: number | undefined;

  return {
    isOver: () => reading.isOver,
    reading() {
      unreadMs ??= now() - reading.touchedAt;
      reading.began();
    },
    chunk(bytes) {
      reading.paused();
      if (!reading.isOver) guarded(() => parser.write(bytes));
    },
    done() {
      reading.end(() => {
        if (!parser.end()) call.fail(NOT_JSON);
        else if (isEvents) call.endStream();
        else call.end(now() - (unreadMs ?? 0));
      });
    },
    failed: (error) => reading.end(() => (call.reply.complete ? call.end() : endByError(call, error, signal))),
    cancelled: () => reading.end(() => call.cancel()),
  };
}
