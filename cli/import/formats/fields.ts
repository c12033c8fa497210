/** Reads the ids, times and names of enumerations that the formats have in common. */
import { epochNanoseconds } from "../../../src/input/epoch-time.ts";
import { RecordError } from "../../../src/otlp/batch.ts";
import { optionalId, requiredId, SPAN_ID_LENGTH, TRACE_ID_LENGTH } from "../../../src/otlp/ids.ts";
import { SPAN_KIND, STATUS } from "../../../src/otlp/record.ts";

export const textOf = (value: unknown): string => (value == null || typeof value === "object" ? "" : String(value));

/** Python writes `0x` before an id. Jaeger and Tempo leave out leading zeros, and so does a spreadsheet. */
function hexId(value: unknown, length: number): string {
  const hex = textOf(value).trim().toLowerCase().replace(/^0x/, "");
  return /^[0-9a-f]+$/.test(hex) ? optionalId(hex.padStart(length, "0"), length) : "";
}

export const optionalTraceId = (value: unknown): string => hexId(value, TRACE_ID_LENGTH);
export const optionalSpanId = (value: unknown): string => hexId(value, SPAN_ID_LENGTH);
export const traceIdOf = (value: unknown): string => requiredId(optionalTraceId(value), TRACE_ID_LENGTH, "trace id");
export const spanIdOf = (value: unknown): string => requiredId(optionalSpanId(value), SPAN_ID_LENGTH, "span id");

export function timeOf(value: unknown, name: string): bigint {
  const time = epochNanoseconds(value);
  if (time !== undefined) return time;
  if (value == null) throw new RecordError(`${name} is missing`);
  throw new RecordError(`${name} must be a time such as 2026-03-01T14:30:00Z, not "${textOf(value).slice(0, 40)}"`);
}

/** A missing time is 0, which means unknown in OTLP. */
export const optionalTime = (value: unknown, name: string): bigint => (value == null ? 0n : timeOf(value, name));

/** A time that has been a float is exact only to a quarter of a microsecond. */
export const toMicrosecond = (time: bigint): bigint => ((time + 500n) / 1000n) * 1000n;

/**
 * Reads a count or a cost from a cell, which a spreadsheet may have saved with a decimal comma. A separator of thousands
 * is rejected, because `1.000` would be read as 1.
 */
export function figureOf(cell: unknown, name: string): number {
  const text = textOf(cell).trim();
  const isGrouped =
    /^[1-9]\d{0,2}(,\d{3}|\.000)$/.test(text) || (/token/i.test(name) && /^[1-9]\d*\.\d{3}$/.test(text));
  const figure = Number(text.replace(",", "."));
  if (typeof cell === "string" && (isGrouped || (Number.isNaN(figure) && /\d/.test(text))))
    throw new RecordError(`${name} must be a plain number such as 1500 or 0.25, not "${text.slice(0, 40)}"`);
  return text === "" ? Number.NaN : figure;
}

/** The end of a span, from a duration in units of so many microseconds. */
export function endAfter(startNs: bigint, duration: unknown, unit = 1): bigint {
  const microseconds = Math.round(Number(duration ?? 0) * unit);
  if (!Number.isSafeInteger(microseconds)) throw new RecordError("duration must be a number");
  return startNs + BigInt(microseconds) * 1000n;
}

/** Reads `2`, `error`, `STATUS_CODE_ERROR` and `StatusCode.ERROR` alike. */
function codeOf(codes: Record<string, number>, value: unknown): number {
  const word = textOf(value).trim().toLowerCase().split(/[._]/).at(-1);
  return Object.entries(codes).find(([name, code]) => word === name || word === String(code))?.[1] ?? 0;
}

export const kindOf = (value: unknown): number => codeOf(SPAN_KIND, value);
export const statusOf = (value: unknown): number => codeOf(STATUS, value);
