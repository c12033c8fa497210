import { Attributes, type Text } from "./attributes.ts";

export interface Scope {
  name: string;
  version: string;
}

interface RecordBase {
  /** Lower-case hex. A log may have neither id, and then they are `""`. */
  traceId: string;
  spanId: string;
  attributes: Attributes;
  /** How many attributes the sender dropped to stay within its own limits. */
  droppedAttributes: number;
  flags: number;
  /** The records of one batch share the same resource object. */
  resource: Attributes;
  scope: Scope;
}

export interface SpanEvent {
  name: string;
  timeNs: bigint;
  attributes: Attributes;
}

export interface SpanLink {
  traceId: string;
  spanId: string;
  attributes: Attributes;
}

export interface SpanRecord extends RecordBase {
  signal: "span";
  /** `""` for a root. */
  parentSpanId: string;
  traceState: string;
  name: string;
  kind: number;
  startNs: bigint;
  endNs: bigint;
  statusCode: number;
  statusMessage: string;
  events: SpanEvent[];
  links: SpanLink[];
}

export interface LogRecord extends RecordBase {
  signal: "log";
  /** The record's time, or its observed time if the sender gave no other. */
  timeNs: bigint;
  eventName: string;
  severityNumber: number;
  severityText: string;
  /** A string body as it is, any other as JSON. */
  body: Text;
}

export type TelemetryRecord = SpanRecord | LogRecord;
export type Signal = TelemetryRecord["signal"];

export const SPAN_KIND = { unspecified: 0, internal: 1, server: 2, client: 3, producer: 4, consumer: 5 } as const;
export const STATUS = { unset: 0, ok: 1, error: 2 } as const;
export const FLAG_PARENT_IS_REMOTE = 0x200;

/** A span with every field at its protobuf default. */
export const blankSpan = (resource: Attributes, scope: Scope): SpanRecord => ({
  signal: "span",
  traceId: "",
  spanId: "",
  attributes: new Attributes(),
  droppedAttributes: 0,
  flags: 0,
  resource,
  scope,
  parentSpanId: "",
  traceState: "",
  name: "",
  kind: 0,
  startNs: 0n,
  endNs: 0n,
  statusCode: 0,
  statusMessage: "",
  events: [],
  links: [],
});

export const blankLog = (resource: Attributes, scope: Scope): LogRecord => ({
  signal: "log",
  traceId: "",
  spanId: "",
  attributes: new Attributes(),
  droppedAttributes: 0,
  flags: 0,
  resource,
  scope,
  timeNs: 0n,
  eventName: "",
  severityNumber: 0,
  severityText: "",
  body: "",
});
