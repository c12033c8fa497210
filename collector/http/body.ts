import type { IncomingMessage } from "node:http";
import { createGunzip, createInflate } from "node:zlib";
import { errorMessage } from "../../src/input/errors.ts";
import { RowWriter } from "../../src/store/row-binary/writer.ts";
import { ApiError } from "./api-error.ts";
import { decompressFramedSnappy, decompressSnappy, decompressZstd } from "./decompress.ts";
import { MAX_REQUEST_BYTES, tooLarge } from "./memory-budget.ts";

const STREAMED = new Map([
  ["gzip", createGunzip],
  ["x-gzip", createGunzip],
  ["deflate", createInflate],
  ["zlib", createInflate],
]);
const BUFFERED = new Map([
  ["zstd", decompressZstd],
  ["snappy", decompressSnappy],
  ["x-snappy-framed", decompressFramedSnappy],
]);

const notValid = (encoding: string, error: unknown): ApiError =>
  new ApiError(400, `the body is not valid ${encoding}: ${errorMessage(error)}`);

/** Reads and decompresses a request's body, and stops as soon as `reserve` throws. */
export async function readBody(
  request: IncomingMessage,
  reserve: (bytes: number) => void,
  body = new RowWriter(),
): Promise<Buffer> {
  const encoding = request.headers["content-encoding"]?.trim().toLowerCase() || "identity";
  const decompress = BUFFERED.get(encoding);
  if (!decompress) return readStream(request, encoding, reserve, body);

  const compressed = await readStream(request, "identity", reserve, body);
  // The limit is on the decompressed size alone.
  reserve(-compressed.length);
  return decompress(compressed, reserve).catch((error) => {
    throw error instanceof ApiError ? error : notValid(encoding, error);
  });
}

function readStream(
  request: IncomingMessage,
  encoding: string,
  reserve: (bytes: number) => void,
  body: RowWriter,
): Promise<Buffer> {
  const decompressor = STREAMED.get(encoding)?.({ chunkSize: 256 * 1024 });
  return new Promise((resolve, reject) => {
    if (!decompressor && encoding !== "identity")
      throw new ApiError(415, "the content encoding must be gzip, deflate, zstd, snappy, x-snappy-framed or none");
    if (Number(request.headers["content-length"]) > MAX_REQUEST_BYTES) throw tooLarge();

    const source = decompressor ? request.pipe(decompressor) : request;
    const fail = (error: unknown) => {
      source.off("data", keep);
      request.unpipe().resume();
      decompressor?.destroy();
      reject(error);
    };
    const keep = (chunk: Buffer) => {
      try {
        reserve(chunk.length);
        body.raw(chunk);
      } catch (error) {
        fail(error);
      }
    };
    source.on("data", keep).on("end", () => resolve(body.bytes()));
    decompressor?.on("error", (error) => fail(notValid(encoding, error)));
    request.on("close", () => request.complete || fail(new ApiError(408, "the request ended before its body did")));

    // A compressed stream can be padded without end, and yield nothing.
    let sent = 0;
    if (decompressor) {
      request.on("data", (chunk: Buffer) => {
        sent += chunk.length;
        if (sent > MAX_REQUEST_BYTES) fail(tooLarge());
      });
    }
  });
}

export const mediaType = (request: IncomingMessage): string =>
  request.headers["content-type"]?.split(";")[0]?.trim().toLowerCase() ?? "";
