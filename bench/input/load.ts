import type { Source } from "./conversation.ts";
import { encodeRequest, type Span } from "./protobuf.ts";
import { Random } from "./random.ts";
import { rootOf, type SpanTemplate, stepsOf } from "./spans.ts";

export interface LoadSpec {
  source: Source;
  seed: number;
  spans: number;
  content: boolean;
  /** How many runs are under way at once. */
  openRuns: number;
  requestSpans: number;
  /** Changes a run's templates, of which the root is the last. */
  transform?: (templates: SpanTemplate[], random: Random) => SpanTemplate[];
}

export interface Counts {
  spans: number;
  runs: number;
  contentBytes: number;
}

export interface ExportRequest extends Counts {
  body: Buffer;
  /** Where each span's trace id stands in the body. */
  traceIdOffsets: number[];
  /** The runs whose last span this carries. */
  ends: { traceId: string; spans: number }[];
}

const HOUR_MS = 3_600_000;

/** Exactly `spec.spans` spans of whole runs, in the order in which they ended, encoded and ready to send. */
export function buildLoad(spec: LoadSpec): ExportRequest[] {
  const random = new Random(spec.seed);
  const conversations = spec.source(random);
  const began = Date.now() - HOUR_MS;
  const lanes = Array.from({ length: spec.openRuns }, () => began + random.fraction() * 20_000);
  const sizes = new Map<string, number>();
  const spans: Span[] = [];

  while (spans.length < spec.spans) {
    const conversation = conversations.next().value;
    const plain = [...stepsOf(conversation, random), rootOf(conversation)];
    const templates = spec.transform?.(plain, random) ?? plain;
    const root = templates.pop() as SpanTemplate;
    const steps = templates.slice(0, spec.spans - spans.length - 1);

    const lane = lanes.indexOf(Math.min(...lanes));
    const [traceId, rootId, startMs] = [random.hex(16), random.hex(8), lanes[lane] as number];
    let now = startMs;
    for (const step of steps) {
      const [content, ms] = [spec.content ? step.content : undefined, step.ms + random.fraction()];
      spans.push({ ...step, content, ms, traceId, spanId: random.hex(8), parentId: rootId, startMs: now + 1 });
      now += ms + 2;
    }
    spans.push({ ...root, traceId, spanId: rootId, parentId: "", startMs, ms: now - startMs });
    sizes.set(traceId, steps.length + 1);
    lanes[lane] = now;
  }

  spans.sort((a, b) => a.startMs + a.ms - (b.startMs + b.ms));
  const requests: ExportRequest[] = [];
  while (spans.length > 0) requests.push(requestOf(spans.splice(0, spec.requestSpans), sizes));
  return requests;
}

function requestOf(spans: Span[], sizes: Map<string, number>): ExportRequest {
  const body = encodeRequest(spans);
  const roots = spans.filter((span) => span.parentId === "");
  const texts = spans.flatMap((span) => Object.values(span.content ?? {}));
  let offset = 0;
  return {
    body,
    spans: spans.length,
    runs: roots.length,
    contentBytes: texts.reduce((sum, text = "") => sum + Buffer.byteLength(text), 0),
    traceIdOffsets: spans.map(({ traceId }) => (offset = body.indexOf(traceId, offset + 1, "hex"))),
    ends: roots.map(({ traceId }) => ({ traceId, spans: sizes.get(traceId) ?? 0 })),
  };
}

export function sumCounts(parts: Counts[]): Counts {
  const sum = (key: keyof Counts) => parts.reduce((total, part) => total + part[key], 0);
  return { spans: sum("spans"), runs: sum("runs"), contentBytes: sum("contentBytes") };
}

export const bytesOf = (load: ExportRequest[]): number => load.reduce((sum, { body }) => sum + body.length, 0);

/** The load again and again under new trace ids. Its text repeats, so it is not for measuring cost or disk. */
export function* repeatForever(load: ExportRequest[]): Generator<ExportRequest, never> {
  for (let pass = 1; ; pass++) {
    const ending = pass.toString(16).padStart(4, "0");
    for (const request of load) {
      const body = Buffer.from(request.body);
      for (const offset of request.traceIdOffsets) body.write(ending, offset + 14, "hex");
      const ends = request.ends.map((end) => ({ ...end, traceId: end.traceId.slice(0, 28) + ending }));
      yield { ...request, body, ends };
    }
  }
}
