import { type Answer, converse } from "../apis/converse.ts";
import { scopes } from "../context/scope.ts";
import { isAbort, reportOf } from "../error-report.ts";
import { settings } from "../settings.ts";
import { source } from "../source.ts";
import { guarded } from "../warn.ts";
import { ModelCall } from "./call.ts";
import { pricesLoading } from "./cost.ts";
import { readerOf } from "./headers.ts";
import { Reading } from "./read-tracker.ts";

/** The part of an AWS client's middleware stack that is used, so that no AWS package is needed for the types. */
export interface BedrockPlugin {
  applyToStack(stack: { add(middleware: never, options: never): void }): void;
}

interface Exchange {
  input: object;
  request: { protocol: string; hostname: string; port?: number; path: string; headers: Record<string, string> };
}

type Handler = (exchange: Exchange) => Promise<Answer>;

const COMMANDS = ["ConverseCommand", "ConverseStreamCommand"];

/**
 * Traces Converse and ConverseStream. Bedrock's client does not use `fetch`, so it needs this line:
 *
 *     client.middlewareStack.use(bedrockMiddleware());
 */
export function bedrockMiddleware(): BedrockPlugin {
  const middleware = (next: Handler, { commandName }: { commandName: string }): Handler =>
    COMMANDS.includes(commandName) && !(settings().disabled && source.isLive)
      ? (exchange) => trace(exchange, next)
      : next;
  // This place is inside the client's retries, so each attempt gets a span.
  const options = { name: "runlight", step: "finalizeRequest", priority: "low", override: true };
  return { applyToStack: (stack) => stack.add(middleware as never, options as never) };
}

async function trace(exchange: Exchange, next: Handler): Promise<Answer> {
  const scope = scopes.getStore();
  scope?.run?.admitCall(true);
  const call = guarded(() => {
    const { protocol, hostname, port, path, headers } = exchange.request;
    const url = new URL(`${protocol}//${hostname}${port ? `:${port}` : ""}${path}`);
    const identity = headers["amz-sdk-invocation-id"] ?? "";
    return new ModelCall({ api: converse, url, header: readerOf(headers), body: exchange.input, identity }, scope);
  });
  if (!call) return next(exchange);

  const loading = pricesLoading();
  const answer = await source
    .answer(call, () => next(exchange))
    .catch((error) => {
      endByError(call, error, error?.$response);
      throw error;
    });
  await loading;
  const { output, response } = answer;
  guarded(() => {
    call.answered(response?.statusCode ?? 200, readerOf(response?.headers));
    if (output.stream) {
      output.stream = watched(call, output.stream, () => scope?.run?.throwIfStopped());
    } else {
      call.read(output, false);
      call.end();
    }
  });
  scope?.run?.throwIfStopped();
  return answer;
}

function watched(call: ModelCall, events: AsyncIterable<object>, afterwards: () => void): AsyncIterable<object> {
  const reader = new Reading(call, true, undefined);
  return (async function* () {
    try {
      reader.began();
      for await (const event of events) {
        guarded(() => call.read(event, true));
        reader.paused();
        yield event;
        reader.began();
      }
      reader.end(() => call.endStream());
      afterwards();
    } catch (error) {
      reader.end(() => endByError(call, error));
      throw error;
    } finally {
      reader.end(() => call.cancel());
    }
  })();
}

function endByError(call: ModelCall, error: unknown, response?: Answer["response"]): void {
  guarded(() => {
    if (response) call.answered(response.statusCode, readerOf(response.headers));
    if (isAbort(error)) call.cancel();
    else call.fail(reportOf(error));
  });
}
