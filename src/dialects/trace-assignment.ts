import { GEN_AI, RUNLIGHT } from "../contract/attributes.ts";
import type { TelemetryRecord } from "../otlp/record.ts";
import { shortHash } from "../runs/hash.ts";
import { dialectOf } from "./dialects.ts";
import { evaluation } from "./evaluation.ts";

/**
 * The id of the trace to store a record under: its own, or one derived from its session turn. It is `""` for a log
 * record that has neither.
 */
export function assignTraceId(record: TelemetryRecord): string {
  if (record.traceId !== "" && record.signal === "span") return record.traceId;
  const dialect = dialectOf(record);
  const turn = record.traceId === "" || dialect.splitsTurns ? dialect.turnKeyOf?.(record) : undefined;
  return turn === undefined ? record.traceId : shortHash(`${dialect.name}\n${turn}`, 32);
}

/** The starts of the names of the log events that an earlier release stored under another trace, or under none. */
export const REASSIGNED_EVENTS = ["codex.", "gemini_cli.", "loop_detected"];

/** The run that a check, feedback or score belongs to, if it was sent from outside that run's trace. */
export function annotationTargetOf(record: TelemetryRecord): { runId: string } | { responseId: string } | null {
  const { attributes } = record;
  const runId = attributes.text(RUNLIGHT.targetRunId);
  const isScore = evaluation.matches(record);
  if (runId) {
    const kind = attributes.text(RUNLIGHT.kind);
    return isScore || kind === "check" || kind === "feedback" ? { runId } : null;
  }
  const responseId = isScore ? attributes.text(GEN_AI.responseId) : undefined;
  const parent = record.signal === "span" ? record.parentSpanId : record.spanId;
  return responseId && parent === "" ? { responseId } : null;
}
