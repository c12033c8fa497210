import { gzipSync } from "node:zlib";
import { FallbackContextManager } from "../otel/fallback-context-manager.ts";
import { appContextManager } from "../otel/global-registry.ts";
import { core, JsonTraceSerializer, ROOT_CONTEXT } from "../otel/library.ts";
import type { ReadableSpan } from "../otel/readable-span.ts";
import { positiveNumberFromEnv, settings } from "../settings.ts";
import { safely, warn } from "../warn.ts";
import { sendRequestsSync } from "./exit-transport.ts";
import { encodeProtobuf } from "./protobuf.ts";
import { ExportQueue } from "./queue.ts";
import { type ExportResult, requestOf, resultOf } from "./request.ts";
import { sendRequest } from "./transport.ts";

const MIB = 1024 * 1024;
const SPAN_OVERHEAD = 1000;

const ADVICE: Record<number, string> = {
  401: "Set RUNLIGHT_API_KEY to one of the collector's ingest keys.",
  403: "RUNLIGHT_API_KEY must be an ingest key.",
  404: "Check RUNLIGHT_URL.",
};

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
  const failure = sendRequestsSync(bodies.map((body) => requestOf(settings().destination, body)));
  if (!failure) return;
  atExit = "gave up";
  report(failure);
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
  const request = requestOf(settings().destination, body);
  return resultOf(request, await withoutTracing(() => sendRequest(request)));
}

/** The application's HTTP instrumentation would otherwise create a span for each export, which is exported in turn. */
function withoutTracing<Result>(work: () => Result): Result {
  const manager = appContextManager();
  if (!manager) return work();
  const context = core.suppressTracing(ROOT_CONTEXT);
  return manager instanceof FallbackContextManager ? manager.withSync(context, work) : manager.with(context, work);
}

function report({ status, cause }: ExportResult): void {
  const { url } = settings().destination;
  const origin = URL.canParse(url) ? new URL(url).origin : "null";
  if (origin === "null") {
    warn("sending", "the collector's address must be a URL such as http://localhost:4318. Check RUNLIGHT_URL.");
  } else if (status === 0 || status === 429 || status >= 502) {
    const why = cause ?? (status ? `status ${status}` : "no reply");
    warn(
      "sending",
      `cannot send to ${origin} (${why}). The newest spans are kept until the collector answers or the process ends.`,
    );
  } else {
    warn(
      `refused ${status}`,
      `${origin} refused spans with status ${status}. ${ADVICE[status] ?? "These spans are lost."}`,
    );
  }
}
