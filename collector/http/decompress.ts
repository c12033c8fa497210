/**
 * Decompresses the encodings that Node 20 lacks. Each function takes a whole body, and calls `reserve` with the size of
 * what it yields, which throws at the limit. The libraries are loaded by the first request that needs them.
 */
import { ApiError } from "./api-error.ts";
import { MAX_REQUEST_BYTES, tooLarge } from "./memory-budget.ts";

export type Decompress = (body: Buffer, reserve: (bytes: number) => void) => Promise<Buffer>;

const ZSTD_MAGIC = 0xfd2fb528;
const ZSTD_SKIPPABLE_MAGIC = 0x184d2a5;
const ZSTD_BLOCK_BYTES = 128 * 1024;
const SNAPPY_STREAM_HEADER = Buffer.from("\xff\x06\0\0sNaPpY", "latin1");
/** The most that a chunk of the framed format may yield. The library rejects a larger one. */
const SNAPPY_CHUNK_BYTES = 64 * 1024;

export const decompressZstd: Decompress = async (body, reserve) => {
  const most = largestZstdSize(body);
  if (most === 0) return Buffer.alloc(0);
  const { ZSTDDecoder } = await import("zstddec");
  const decoder = new ZSTDDecoder();
  await decoder.init();
  // The library returns nothing both for damaged data and for data that does not fit.
  const { buffer, byteOffset, length } = decoder.decode(body, Math.min(most, MAX_REQUEST_BYTES));
  if (length === 0) throw most > MAX_REQUEST_BYTES ? tooLarge() : new Error("the data is damaged");
  reserve(length);
  return Buffer.from(buffer, byteOffset, length);
};

/**
 * The most that the frames can hold, by their block headers (RFC 8878, section 3.1). The decoder needs a size, and the
 * OpenTelemetry Collector does not state one for a large request.
 */
function largestZstdSize(body: Buffer): number {
  let [at, size] = [0, 0];
  const next = (bytes: number): number => {
    at += bytes;
    if (at > body.length) throw new Error("the data is cut short");
    return at - bytes;
  };
  while (at < body.length) {
    const magic = body.readUInt32LE(next(4));
    if (magic >>> 4 === ZSTD_SKIPPABLE_MAGIC) {
      next(body.readUInt32LE(next(4)));
      continue;
    }
    if (magic !== ZSTD_MAGIC) throw new Error("the frame header is missing");
    const flags = body.readUInt8(next(1));
    const [sizeField, isOneSegment, hasChecksum, dictionaryField] = [flags >> 6, flags & 32, flags & 4, flags & 3];
    next((isOneSegment ? 0 : 1) + ((1 << dictionaryField) >> 1) + (sizeField || isOneSegment ? 1 << sizeField : 0));
    for (let isLast = false; !isLast; ) {
      const header = body.readUIntLE(next(3), 3);
      const [type, length] = [(header >> 1) & 3, header >> 3];
      isLast = (header & 1) === 1;
      size += type === 2 ? ZSTD_BLOCK_BYTES : length;
      next(type === 1 ? 1 : length);
    }
    next(hasChecksum ? 4 : 0);
  }
  return size;
}

/** The library needs a binary for the platform. If that is not installed, the request is not at fault. */
const loadSnappy = () =>
  import("snappy").catch(() => {
    throw new ApiError(415, "this collector cannot load the package snappy on its platform: send gzip or zstd instead");
  });

/** Earlier versions of the OpenTelemetry Collector send the framed format under the block format's name. */
export const decompressSnappy: Decompress = async (body, reserve) => {
  if (SNAPPY_STREAM_HEADER.equals(body.subarray(0, SNAPPY_STREAM_HEADER.length)))
    return decompressFramedSnappy(body, reserve);
  reserve(snappyBlockSize(body, 0));
  const { uncompress } = await loadSnappy();
  return (await uncompress(body, { asBuffer: true })) as Buffer;
};

export const decompressFramedSnappy: Decompress = async (body, reserve) => {
  // The library's thread works ahead without a bound, so counting its output would stop it too late.
  reserve(framedSnappySize(body));
  const { Decompressor } = await loadSnappy();
  const decompressor = new Decompressor();
  try {
    return Buffer.concat([decompressor.update(body), await decompressor.finish()]);
  } catch (error) {
    // This ends the decompressor's thread.
    await decompressor.finish().catch(() => {});
    throw error;
  }
};

/** A block begins with its decompressed size, as a varint. */
function snappyBlockSize(body: Buffer, start: number): number {
  let size = 0;
  for (let index = 0; index < 5; index++) {
    const byte = body[start + index] ?? 0;
    size += (byte & 127) * 128 ** index;
    if (byte < 128) break;
  }
  return size;
}

/** Each chunk has a type and a length. Those of type 0 and 1 have a checksum, and then a block or plain bytes. */
function framedSnappySize(body: Buffer): number {
  let size = 0;
  for (let at = 0; at + 8 <= body.length; ) {
    const [type, length] = [body[at], body.readUIntLE(at + 1, 3)];
    const stated = type === 0 ? snappyBlockSize(body, at + 8) : type === 1 ? Math.max(0, length - 4) : 0;
    size += Math.min(stated, SNAPPY_CHUNK_BYTES);
    at += 4 + length;
  }
  return size;
}
