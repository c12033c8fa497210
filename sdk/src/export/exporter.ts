import http from "node:http";
import https from "node:https";
import { gzipSync } from "node:zlib";
import { FallbackContextManager } from "../otel/fallback-context-manager.ts";
import { appContextManager } from "../otel/global-registry.ts";
import { core, JsonTraceSerializer, ROOT_CONTEXT } from "../otel/library.ts";
import type { ReadableSpan } from "../otel/readable-span.ts";
import { positiveNumber, settings } from "../settings.ts";
import { safely, warn } from "../warn.ts";
import { postAtExit } from "./exit-transport.ts";
import { encodeProtobuf } from "./protobuf.ts";
import { ExportQueue } from "./queue.ts";
import { type Delivery, post, type Transports } from "./transport.ts";

const MIB = 1024 * 1024;
const SPAN_OVERHEAD = 1000;

const ADVICE: Record<number, string> = {
  401: "Set RUNLIGHT_API_KEY to one of its ingest keys.",
  403: "RUNLIGHT_API_KEY must be an ingest key.",
  404: "Check RUNLIGHT_URL.",
};

const TRANSPORTS: Transports = {
  http,
  https,
  // Only gRPC needs it, and it takes about as long to load as all of our own code.
  get http2() {
    return process.getBuiltinModule("node:http2");
  },
};

let queue: ExportQueue<ReadableSpan> | undefined;
let atExit: "sending" | "gave up" | undefined;

export function exportSpan(span: ReadableSpan): void {
  if (settings().disabled) return;
  const { env } = process;
  queue ??= new ExportQueue(
    { encode, send, report },
    {
      batchSpans: positiveNumber(env.OTEL_BSP_MAX_EXPORT_BATCH_SIZE) ?? 512,
      batchBytes: MIB,
      delayMs: positiveNumber(env.OTEL_BSP_SCHEDULE_DELAY) ?? 1000,
      maxSpans: positiveNumber(env.OTEL_BSP_MAX_QUEUE_SIZE) ?? Number.POSITIVE_INFINITY,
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
  const { sent, status } = postAtExit(settings().destination, bodies);
  if (sent === bodies.length) return;
  atExit = "gave up";
  report({ status });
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

async function send(body: Uint8Array): Promise<Delivery> {
  try {
    return await new Promise((done) => {
      const request = () => post(TRANSPORTS, settings().destination, body, done);
      // Else an application's HTTP instrumentation would make a span of each export, and we would export that.
      const manager = appContextManager();
      const untraced = core.suppressTracing(ROOT_CONTEXT);
      if (manager instanceof FallbackContextManager) manager.withSync(untraced, request);
      else if (manager) manager.with(untraced, request);
      else request();
    });
  } catch (error) {
    return { status: 0, cause: (error as NodeJS.ErrnoException).code };
  }
}

function report({ status, cause }: Delivery): void {
  const { url } = settings().destination;
  const origin = URL.canParse(url) ? new URL(url).origin : "null";
  if (origin === "null") {
    warn("sending", "the collector's address must be a URL such as http://localhost:4318. Check RUNLIGHT_URL.");
  } else if (status === 0 || status === 429 || status >= 502) {
    const why = cause ?? (status ? `status ${status}` : "no reply");
    warn(
      "sending",
      `cannot send to ${origin} (${why}). The newest spans are kept until it answers or the process ends.`,
    );
  } else {
    warn(`refused ${status}`, `${origin} refused spans with status ${status}. ${ADVICE[status] ?? "They are lost."}`);
  }
}
