/**
 * Converts a transcript into spans. A transcript is a finished conversation in OpenAI chat messages, which is the
 * format that `runlight import` reads.
 *
 *     recordsOfTranscript(transcriptSchema.parse(JSON.parse(line)), Date.now())
 */
import { z } from "zod";
import { GEN_AI, RUNLIGHT } from "../contract/attributes.ts";
import { epochNanoseconds } from "../input/epoch-time.ts";
import { Attributes } from "../otlp/attributes.ts";
import { blankSpan, SPAN_KIND, type SpanRecord, STATUS, type TelemetryRecord } from "../otlp/record.ts";
import { shortHash } from "../runs/hash.ts";

export const TRANSCRIPT_SCOPE = "runlight.transcript";
/** The attribute that gives the index of the first message in one part of the history. */
export const TRANSCRIPT_OFFSET = "runlight.transcript.offset";

/** A long history is split between spans, to stay below the limit on an attribute's size. */
const PART_CHARACTERS = 200_000;

const identifier = z.union([z.string().min(1), z.number()], "expected a string or a number").transform(String);

const messageSchema = z.looseObject({
  role: z.enum(["system", "developer", "user", "assistant", "tool", "function"]),
  tool_calls: z.array(z.looseObject({})).nullish(),
});

/** ISO 8601, in UTC unless it names a zone, or an epoch time. */
const timeSchema = z
  .union([z.string(), z.number()], "expected an ISO 8601 time")
  .transform((time) => {
    if (typeof time === "number" && time < 1e14) return time < 1e11 ? time * 1000 : time;
    const nanoseconds = epochNanoseconds(time);
    return nanoseconds === undefined ? Number.NaN : Number(nanoseconds / 1_000_000n);
  })
  .refine((ms) => ms >= Date.UTC(2000, 0) && ms < Date.UTC(2200, 0), "expected an ISO 8601 time after the year 2000");

/** A table that was converted to JSON has empty text where a value is missing. */
const optional = <Schema extends z.ZodType>(schema: Schema) =>
  z.preprocess((value) => (value === "" ? null : value), schema.nullish()).optional();

/** Benchmarks often write success as a reward of 1 or 0. */
const successSchema = z.preprocess(
  (value) => (typeof value !== "object" && /^[01](\.0+)?$/.test(String(value)) ? Number(value) === 1 : value),
  z.boolean(),
);

export const transcriptSchema = z.object({
  id: identifier,
  agent: z.string().nullish(),
  model: z.string().nullish(),
  messages: z.array(messageSchema),
  tools: z.array(z.union([z.string(), z.looseObject({})])).nullish(),
  task_id: optional(identifier),
  trial: optional(z.int().nonnegative()),
  release: optional(identifier),
  success: optional(successSchema),
  started_at: optional(timeSchema),
  // Files that were written for an earlier release may use these names for something else.
  attributes: z.record(z.string(), z.unknown()).optional().catch(undefined),
  ending: z.enum(["normal", "error", "limit", "cancelled", "waiting", "abandoned"]).optional().catch(undefined),
  error: z.string().optional().catch(undefined),
});

export type Transcript = z.infer<typeof transcriptSchema>;

/** Ids are hashed from the content, so that importing a transcript again gives the same records. */
export function recordsOfTranscript(transcript: Transcript, nowMs: number): TelemetryRecord[] {
  const { messages, success, attributes = {}, ending, error, ...header } = transcript;
  const lines = messages.map((message) => JSON.stringify(message));
  // The verdict, the ending and the attributes are not part of the id, so a transcript that is graded again stays the same run.
  const traceId = shortHash(`${JSON.stringify(header)}\n${lines.join("\n")}`, 32);
  const timeNs = BigInt(Math.round(transcript.started_at ?? nowMs)) * 1_000_000n;
  const resource = Attributes.of({ "service.name": transcript.agent, [RUNLIGHT.source]: "import" });
  const spanIdOf = (name: string) => shortHash(`${traceId} ${name}`, 16);

  const span = (name: string, attributes: Record<string, unknown>): SpanRecord => ({
    ...blankSpan(resource, { name: TRANSCRIPT_SCOPE, version: "" }),
    traceId,
    spanId: spanIdOf(name),
    parentSpanId: name === "transcript" ? "" : spanIdOf("transcript"),
    name,
    kind: SPAN_KIND.internal,
    startNs: timeNs,
    endNs: timeNs,
    attributes: Attributes.of(attributes),
  });

  const own = Object.entries(attributes).filter(([key]) => !/^(?:runlight|gen_ai|error|exception)(?:\.|$)/.test(key));
  const root = span("transcript", {
    ...Object.fromEntries(own),
    [GEN_AI.operation]: "invoke_agent",
    [GEN_AI.agentName]: transcript.agent,
    [GEN_AI.toolDefinitions]: transcript.tools,
    [RUNLIGHT.externalId]: transcript.id,
    [RUNLIGHT.taskId]: transcript.task_id,
    [RUNLIGHT.trial]: transcript.trial,
    [RUNLIGHT.release]: transcript.release,
    [RUNLIGHT.ending]: ending,
  });
  if (ending === "error") Object.assign(root, { statusCode: STATUS.error, statusMessage: error ?? "" });
  const history = partsOf(lines).map(({ offset, json }) =>
    span(`messages from ${offset}`, {
      [TRANSCRIPT_OFFSET]: offset,
      [GEN_AI.requestModel]: transcript.model,
      [GEN_AI.inputMessages]: json,
    }),
  );
  if (typeof success !== "boolean") return [...history, root];
  const check = span("success", { [RUNLIGHT.kind]: "check", [RUNLIGHT.checkPassed]: success });
  return [...history, check, root];
}

function partsOf(lines: string[]): { offset: number; json: string }[] {
  const offsets: number[] = [];
  let room = 0;
  for (const [index, line] of lines.entries()) {
    if (line.length > room) {
      offsets.push(index);
      room = PART_CHARACTERS;
    }
    room -= line.length;
  }
  return offsets.map((offset, part) => ({ offset, json: `[${lines.slice(offset, offsets[part + 1]).join(",")}]` }));
}
