/** Replays a recorded model call as the response to a `fetch`. */
import type { Attempt } from "../calls/call.ts";
import { type Format, toSseEvent } from "./formats/format.ts";
import { FORMATS } from "./formats/formats.ts";
import { errorOf, wasThrown } from "./recorded-error.ts";
import type { ModelStep } from "./recording.ts";

/** Rejects when the caller aborts the request, as it did in the recording. */
export type WaitForAbort = () => Promise<never>;

const JSON_TYPE = { "content-type": "application/json" };
const EVENTS_TYPE = { "content-type": "text/event-stream" };

export async function responseOf(
  step: ModelStep,
  { api, url }: Attempt,
  isStreamed: boolean,
  waitForAbort: WaitForAbort,
): Promise<Response> {
  const { status, failure } = step;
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
    const body = bodyOf(step, format);
    pieces.push(JSON.stringify(isStreamed ? [body] : body));
  }

  const pull = async (body: ReadableStreamDefaultController<Uint8Array>) => {
    const piece = pieces.shift();
    if (piece !== undefined) body.enqueue(new TextEncoder().encode(piece));
    else if (isBroken) body.error(errorOf(failure));
    else if (step.isCancelled) await waitForAbort();
    else body.close();
  };
  const headers = isEvents ? EVENTS_TYPE : JSON_TYPE;
  return new Response(new ReadableStream({ pull }, { highWaterMark: 0 }), { status, headers });
}

/** Answers a poll or a resumed stream. In a replay, a background call is over as soon as it is made. */
export function storedResponseOf(step: ModelStep, { searchParams: query }: URL): Response {
  const format = FORMATS.get((step.input as { api: string }).api) as Format;
  if (query.get("stream") !== "true") return new Response(JSON.stringify(bodyOf(step, format)), { headers: JSON_TYPE });
  const lastSeen = Number(query.get("starting_after") ?? query.get("last_event_id") ?? -1);
  const events = eventsOf(step, format).slice(lastSeen + 1);
  return new Response(events.join(""), { headers: EVENTS_TYPE });
}

/** A response that failed inside a 200 reply keeps its id and status, by which an application knows to stop polling. */
function bodyOf({ reply, failure, status = 200 }: ModelStep, format: Format): object {
  if (!failure) return format.body(reply);
  return { ...(reply.choices[0]?.finish_reason === "failed" && format.body(reply)), ...format.error(failure, status) };
}

function eventsOf({ reply, failure }: ModelStep, format: Format): string[] {
  const events = format.events(reply);
  if (!failure) return events.map(toSseEvent);
  const begun = events.filter((event) => event !== "[DONE]").map(toSseEvent);
  if (wasThrown(failure) || failure.type === "incomplete_stream") return begun;
  return [...begun, format.streamError?.(failure) ?? toSseEvent(format.error(failure, 200))];
}
