import { DecodeError } from "./batch.ts";
import type { Signal } from "./record.ts";

/** The URL path and the JSON field names that OTLP uses for each signal, with the names from before OTLP 0.15. */
export const SIGNALS = {
  span: {
    plural: "traces",
    path: "/v1/traces",
    resources: "resourceSpans",
    scopes: "scopeSpans",
    records: "spans",
    formerScopes: "instrumentationLibrarySpans",
    formerRecords: "spans",
  },
  log: {
    plural: "logs",
    path: "/v1/logs",
    resources: "resourceLogs",
    scopes: "scopeLogs",
    records: "logRecords",
    formerScopes: "instrumentationLibraryLogs",
    formerRecords: "logs",
  },
} as const;

export const otherSignal = (signal: Signal): Signal => (signal === "span" ? "log" : "span");

export class WrongSignalError extends DecodeError {
  constructor(expected: Signal) {
    const got = SIGNALS[otherSignal(expected)];
    super(`this request holds ${got.plural}, but was sent as ${SIGNALS[expected].plural}: post it to ${got.path}`);
  }
}
