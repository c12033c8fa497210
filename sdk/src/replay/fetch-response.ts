/** Replays a recorded model call as the response to a `fetch`. */
import type { Attempt } from "../calls/call.ts";
import { type Format, toSseEvent } from "./formats/format.ts";
import { FORMATS } from "./formats/formats.ts";
import { errorOf, wasThrown } from "./recorded-error.ts";
import type { ModelStep } from "./recording.ts";

/** Rejects when the caller aborts the request, as it did in the recording. */
export type WaitForAbort = () => Promise<never>;

const JSON_TYPE = { "content-type": "application/json" };

export async function responseOf(
  step: ModelStep,
  { api, url }: Attempt,
  isStreamed: boolean,
  waitForAbort: WaitForAbort,
): Promise<Response> {
  const { status, failure, reply } = step;
  const format = FORMATS.get(api.name) as Format;
  if (status === undefined) throw failure ? errorOf(failure) : await waitForAbort();
  if (failure && status >= 400) {
    // Client libraries obey these headers, so a replayed retry does not wait.
    const headers = { ...JSON_TYPE, "retry-after-ms": "1", ...(step.hasRetryAfter && { "retry-after": "0" }) };
    return new Response(JSON.stringify(format.error(failure, status)), { status, headers });
  }

  // Gemini streams one JSON array unless it is asked for events.
  const isEvents = isStreamed && (api.operation === "chat" || url.searchParams.get("alt") === "sse");
  const isBroken = failure !== undefined && wasThrown(failure);
  const pieces: string[] = [];
  if (failure?.type === "invalid_reply") pieces.push("The recorded reply was not JSON.");
  else if (isEvents) pieces.push(...eventsOf(step, format));
  else if (!isBroken && !step.isCancelled) {
    const body = failure ? format.error(failure, status) : format.body(reply);
    pieces.push(JSON.stringify(isStreamed ? [body] : body));
  }

  const pull = async (body: ReadableStreamDefaultController<Uint8Array>) => {
    const piece = pieces.shift();
    if (piece !== undefined) body.enqueue(new TextEncoder().encode(piece));
    else if (isBroken) body.error(errorOf(failure));
    else if (step.isCancelled) await waitForAbort();
    else body.close();
  };
  const headers = isEvents ? { "content-type": "text/event-stream" } : JSON_TYPE;
  return new Response(new ReadableStream({ pull }, { highWaterMark: 0 }), { status, headers });
}

function eventsOf({ reply, failure }: ModelStep, format: Format): string[] {
  const events = format.events(reply);
  if (!failure) return events.map(toSseEvent);
  const begun = events.filter((event) => event !== "[DONE]").map(toSseEvent);
  if (wasThrown(failure) || failure.type === "incomplete_stream") return begun;
  return [...begun, format.streamError?.(failure) ?? toSseEvent(format.error(failure, 200))];
}
