/**
 * Replays a recorded model call inside the Bedrock client, whose middleware works with parsed values instead of HTTP.
 */
import type { BedrockResult } from "../apis/converse.ts";
import { converse } from "./formats/converse.ts";
import { errorOf, wasThrown } from "./recorded-error.ts";
import type { Failure, ModelStep } from "./recording.ts";

const ABORTED = { type: "AbortError", message: "Request aborted" };

export function bedrockResponseOf(
  { status, failure, reply, isCancelled }: ModelStep,
  isStreamed: boolean,
): BedrockResult {
  if (status === undefined || status >= 400 || (failure && !isStreamed)) throw exceptionOf(failure ?? ABORTED, status);
  async function* stream(): AsyncGenerator<object> {
    yield* converse.events(reply) as object[];
    if (isCancelled) throw exceptionOf(ABORTED);
    if (failure && failure.type !== "incomplete_stream") throw exceptionOf(failure);
  }
  const output = {
    $metadata: { httpStatusCode: status },
    ...(isStreamed ? { stream: stream() } : converse.body(reply)),
  };
  return { output: output as BedrockResult["output"], response: { statusCode: status, headers: {} } };
}

/** The client's exception classes recognise their instances by the name and these fields. */
function exceptionOf(failure: Failure, status?: number): Error {
  if (wasThrown(failure) && status === undefined) {
    const [name, code] = failure.type.split(" ");
    return Object.assign(new Error(failure.message), { name, code });
  }
  return Object.assign(errorOf(failure), {
    $fault: status !== undefined && status < 500 ? "client" : "server",
    $metadata: { httpStatusCode: status },
    $response: status && { statusCode: status, headers: {} },
  });
}
