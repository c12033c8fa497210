/** Reads a `google.rpc.Status`, in which a collector explains an error. OpenTelemetry's packages have no reader for it. */

export interface RpcStatus {
  message: string;
  /** It is set if the status has a `RetryInfo`, and is 0 if that names no delay. */
  retryAfterMs?: number;
}

type Value = number | Buffer;

/** Throws if the bytes are not a status. */
export function decodeRpcStatus(bytes: Buffer): RpcStatus {
  const message = textAt(bytes, 2);
  const detail = valuesAt(bytes, 3).find((any) => textAt(any, 1).endsWith("/google.rpc.RetryInfo"));
  if (!detail) return { message };
  const [retryInfo] = valuesAt(detail, 2);
  const [delay] = valuesAt(retryInfo, 1);
  const numberAt = (field: number) => Number(valuesAt(delay, field)[0] ?? 0);
  return { message, retryAfterMs: numberAt(1) * 1000 + numberAt(2) / 1e6 };
}

const textAt = (message: Value, field: number): string => String(valuesAt(message, field)[0] ?? "");

/** The values of one field. These messages hold only varints and length-delimited fields. */
function valuesAt(message: Value | undefined, field: number): Value[] {
  if (typeof message !== "object") return [];
  let offset = 0;
  const varint = (): number => {
    let value = 0;
    for (let scale = 1, byte = 128; byte >= 128; scale *= 128) {
      byte = message.readUInt8(offset++);
      value += (byte & 127) * scale;
    }
    return value;
  };
  const values: Value[] = [];
  while (offset < message.length) {
    const tag = varint();
    let value: Value = varint();
    if (tag % 8 === 2 && offset + value <= message.length) {
      value = message.subarray(offset, offset + value);
      offset += value.length;
    } else if (tag % 8 !== 0) {
      throw new RangeError("the bytes are not a google.rpc.Status");
    }
    if (tag >>> 3 === field) values.push(value);
  }
  return values;
}
