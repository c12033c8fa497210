import { type BedrockResult, converse } from "../apis/converse.ts";
import { scopes } from "../context/scope.ts";
import { errorReportOf, isAbort } from "../error-report.ts";
import { interceptor } from "../interceptor.ts";
import { settings } from "../settings.ts";
import { safely } from "../warn.ts";
import { ModelCall } from "./call.ts";
import { loadPrices } from "./cost.ts";
import { headerReaderOf } from "./headers.ts";
import { ReadTracker } from "./read-tracker.ts";

/** The part of an AWS client's middleware stack that is used, so that no AWS package is needed for the types. */
export interface BedrockPlugin {
  applyToStack(stack: { add(middleware: never, options: never): void }): void;
}

interface HandlerArguments {
  input: object;
  request: { protocol: string; hostname: string; port?: number; path: string; headers: Record<string, string> };
}

type Handler = (args: HandlerArguments) => Promise<BedrockResult>;

const COMMANDS = ["ConverseCommand", "ConverseStreamCommand"];

/**
 * Traces Converse and ConverseStream. Bedrock's client does not use `fetch`, so it needs this line:
 *
 *     client.middlewareStack.use(bedrockMiddleware());
 */
export function bedrockMiddleware(): BedrockPlugin {
  const middleware = (next: Handler, { commandName }: { commandName: string }): Handler =>
    COMMANDS.includes(commandName) && !(settings().disabled && interceptor.isLive) ? (args) => trace(args, next) : next;
  // This step of the stack runs inside the client's retry loop, so each attempt gets a span.
  const options = { name: "runlight", step: "finalizeRequest", priority: "low", override: true };
  return { applyToStack: (stack) => stack.add(middleware as never, options as never) };
}

async function trace(args: HandlerArguments, next: Handler): Promise<BedrockResult> {
  const scope = scopes.getStore();
  scope?.run?.admitCall(true);
  const call = safely(() => {
    const { protocol, hostname, port, path, headers } = args.request;
    const url = new URL(`${protocol}//${hostname}${port ? `:${port}` : ""}${path}`);
    const retryIdentity = headers["amz-sdk-invocation-id"] ?? "";
    return new ModelCall(
      { api: converse, url, header: headerReaderOf(headers), body: args.input, retryIdentity },
      scope,
    );
  });
  if (!call) return next(args);

  const loading = loadPrices();
  const answer = await interceptor
    .answer(call, () => next(args))
    .catch((error) => {
      endByError(call, error, error?.$response);
      throw error;
    });
  await loading;
  const { output, response } = answer;
  safely(() => {
    call.recordHeaders(response?.statusCode ?? 200, headerReaderOf(response?.headers));
    if (output.stream) {
      output.stream = observeEvents(call, output.stream, () => scope?.run?.throwIfStopped());
    } else {
      call.read(output, false);
      call.end();
    }
  });
  scope?.run?.throwIfStopped();
  return answer;
}

function observeEvents(call: ModelCall, events: AsyncIterable<object>, afterwards: () => void): AsyncIterable<object> {
  const tracker = new ReadTracker(call, true, undefined);
  return (async function* () {
    try {
      tracker.readStarted();
      for await (const event of events) {
        safely(() => call.read(event, true));
        tracker.readFinished();
        yield event;
        tracker.readStarted();
      }
      tracker.end(() => call.endStream());
      afterwards();
    } catch (error) {
      tracker.end(() => endByError(call, error));
      throw error;
    } finally {
      tracker.end(() => call.cancel());
    }
  })();
}

function endByError(call: ModelCall, error: unknown, response?: BedrockResult["response"]): void {
  safely(() => {
    if (response) call.recordHeaders(response.statusCode, headerReaderOf(response.headers));
    if (isAbort(error)) call.cancel();
    else call.fail(errorReportOf(error));
  });
}
