import type { Encoding } from "./decode.ts";
import type { Signal } from "./record.ts";

const REJECTED = { span: "rejectedSpans", log: "rejectedLogRecords", metric: "rejectedDataPoints" } as const;

function varint(value: number): number[] {
  return value < 128 ? [value] : [(value % 128) | 128, ...varint(Math.floor(value / 128))];
}
const numberField = (field: number, value: number): Buffer => Buffer.from([field << 3, ...varint(value)]);

function bytesField(field: number, ...parts: (Buffer | string)[]): Buffer {
  const body = Buffer.concat(parts.map((part) => Buffer.from(part)));
  return Buffer.concat([Buffer.from([(field << 3) | 2, ...varint(body.length)]), body]);
}

/** An `Export…ServiceResponse`. Without a message, everything was accepted. */
export function exportResponse(signal: Signal | "metric", encoding: Encoding, rejected = 0, message = ""): Buffer {
  if (encoding === "protobuf") {
    return message ? bytesField(1, numberField(1, rejected), bytesField(2, message)) : Buffer.alloc(0);
  }
  const partialSuccess = { [REJECTED[signal]]: String(rejected), errorMessage: message };
  return Buffer.from(JSON.stringify(message ? { partialSuccess } : {}));
}

/**
 * A `google.rpc.Status`, which is the body of every error response. gRPC clients read the delay from its `RetryInfo`.
 */
export function statusResponse(encoding: Encoding, code: number, message: string, retrySeconds?: number): Buffer {
  if (encoding === "json") return Buffer.from(JSON.stringify({ code, message }));
  const fields = [numberField(1, code), bytesField(2, message)];
  if (retrySeconds !== undefined) {
    const retryInfo = bytesField(1, numberField(1, retrySeconds));
    fields.push(bytesField(3, bytesField(1, "type.googleapis.com/google.rpc.RetryInfo"), bytesField(2, retryInfo)));
  }
  return Buffer.concat(fields);
}
