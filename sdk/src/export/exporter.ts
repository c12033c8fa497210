import { gzipSync } from "node:zlib";
import { FallbackContextManager } from "../otel/fallback-context-manager.ts";
import { appContextManager } from "../otel/global-registry.ts";
import { core, JsonTraceSerializer, ROOT_CONTEXT } from "../otel/library.ts";
import type { ReadableSpan } from "../otel/readable-span.ts";
import { positiveNumberFromEnv, settings } from "../settings.ts";
import { safely } from "../warn.ts";
import { sendRequestsSync } from "./exit-transport.ts";
import { encodeProtobuf } from "./protobuf.ts";
import { ExportQueue } from "./queue.ts";
import { report } from "./report.ts";
import { requestOf } from "./request.ts";
import { type ExportResult, resultOf } from "./result.ts";
import { sendRequest } from "./transport.ts";

const MIB = 1024 * 1024;
const SPAN_OVERHEAD = 1000;
const INVALID_ENDPOINT: ExportResult = { outcome: "rejected", cause: "invalid endpoint" };

let queue: ExportQueue<ReadableSpan> | undefined;
let atExit: "sending" | "gave up" | undefined;

export function exportSpan(span: ReadableSpan): void {
  if (settings().disabled) return;
  queue ??= new ExportQueue(
    { encode, send, report },
    {
      batchSpans: positiveNumberFromEnv("OTEL_BSP_MAX_EXPORT_BATCH_SIZE") ?? 512,
      batchBytes: MIB,
      delayMs: positiveNumberFromEnv("OTEL_BSP_SCHEDULE_DELAY") ?? 1000,
      maxSpans: positiveNumberFromEnv("OTEL_BSP_MAX_QUEUE_SIZE") ?? Number.POSITIVE_INFINITY,
      maxBytes: 32 * MIB,
    },
  );
  queue.add(span, sizeOf(span));
  // The application's own exit handlers may run after ours and end more spans.
  if (atExit === "sending") sendAtExit();
}

export const flushQueue = async (): Promise<boolean> => (await queue?.flush()) ?? true;

export function sendAtExit(): void {
  atExit = "sending";
  const bodies = queue?.drain() ?? [];
  if (bodies.length === 0) return;
  const { destination } = settings();
  const results = destination.problem
    ? [INVALID_ENDPOINT]
    : sendRequestsSync(bodies.map((body) => requestOf(destination, body)));
  for (const result of results) if (result.cause) report(result);
  if (results.at(-1)?.outcome === "retryable") atExit = "gave up";
}

function sizeOf({ attributes }: ReadableSpan): number {
  let size = SPAN_OVERHEAD;
  for (const value of Object.values(attributes)) if (typeof value === "string") size += value.length;
  return size;
}

function encode(spans: ReadableSpan[]): Uint8Array | undefined {
  const { protocol, gzip } = settings().destination;
  return safely(() => {
    const body = protocol === "http/json" ? JsonTraceSerializer.serializeRequest(spans) : encodeProtobuf(spans);
    return body && gzip ? gzipSync(body, { level: 1 }) : body;
  });
}

async function send(body: Uint8Array): Promise<ExportResult> {
  const { destination } = settings();
  if (destination.problem) return INVALID_ENDPOINT;
  const request = requestOf(destination, body);
  return resultOf(request, await withoutTracing(() => sendRequest(request)));
}

/** The application's HTTP instrumentation would otherwise create a span for each export, which is exported in turn. */
function withoutTracing<Result>(work: () => Result): Result {
  const manager = appContextManager();
  if (!manager) return work();
  const context = core.suppressTracing(ROOT_CONTEXT);
  return manager instanceof FallbackContextManager ? manager.withSync(context, work) : manager.with(context, work);
}
