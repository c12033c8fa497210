import { DecodeError } from "../../src/otlp/batch.ts";
import { isZstd } from "./decompress.ts";

const RESOURCE_GROUP = 0x0a;
const OPEN_OBJECT = 0x7b;
export const MAX_MESSAGE_BYTES = 256 * 2 ** 20;

/**
 * Text has no control characters except tabs and line ends, while an OTLP message has the byte 0x12 in its first few
 * fields.
 */
const looksLikeProtobuf = (start: Buffer): boolean =>
  (start[0] === RESOURCE_GROUP || start[4] === RESOURCE_GROUP) && start.subarray(0, 512).includes(0x12);

export const isJsonMessage = (message: Buffer): boolean => message[0] === OPEN_OBJECT;

export const holdsBinaryMessages = (start: Buffer): boolean =>
  looksLikeProtobuf(start) || isZstd(start.subarray(4)) || (start[0] === 0 && isJsonMessage(start.subarray(4)));

/**
 * Splits a stream into OTLP export requests. It reads two layouts: concatenated protobuf requests, where each resource group is
 * a valid request by itself, and the OpenTelemetry Collector's file format, which puts a four-byte length before each
 * request. Such a request is protobuf or JSON, and may be compressed by itself.
 */
export async function* binaryMessages(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let pending: Buffer[] = [];
  let missing = 1;
  for await (const chunk of chunks) {
    pending.push(chunk);
    missing -= chunk.length;
    if (missing > 0) continue;
    let bytes = Buffer.concat(pending);
    let next = boundsOf(bytes);
    for (; next && next.end <= bytes.length; next = boundsOf(bytes)) {
      yield bytes.subarray(next.start, next.end);
      bytes = bytes.subarray(next.end);
    }
    pending = bytes.length > 0 ? [bytes] : [];
    missing = next ? next.end - bytes.length : 1;
  }
  if (pending.length > 0) throw new DecodeError("the file ends in the middle of a message");
}

function boundsOf(bytes: Buffer): { start: number; end: number } | undefined {
  const checked = (start: number, end: number) => {
    if (end > MAX_MESSAGE_BYTES) throw new DecodeError("a message is damaged, or larger than 256 MiB");
    return { start, end };
  };
  if (bytes[0] !== RESOURCE_GROUP) return bytes.length < 4 ? undefined : checked(4, 4 + bytes.readUInt32BE(0));
  let length = 0;
  for (let at = 1; at < bytes.length; at++) {
    const byte = bytes[at] as number;
    length += (byte & 127) * 128 ** (at - 1);
    if (byte < 128 || at > 5) return checked(0, at + 1 + length);
  }
  return undefined;
}
