import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { ZSTDDecoder } from "zstddec/stream";
import { errorMessage } from "../../src/input/errors.ts";

export type Chunks = AsyncIterable<Buffer>;

/** A frame, or the skippable frame that `pzstd` puts before it. */
export const isZstd = (start: Buffer): boolean => /^(28b52ffd|5.2a4d18)$/.test(start.toString("hex", 0, 4));

export const isGzip = (start: Buffer): boolean => start[0] === 0x1f && start[1] === 0x8b;

export async function* gunzip(chunks: Chunks): AsyncGenerator<Buffer> {
  try {
    yield* pipeline(Readable.from(chunks), createGunzip(), () => {});
  } catch (error) {
    const isOwn = (error as NodeJS.ErrnoException).code?.startsWith("Z_");
    throw isOwn ? new Error(`the gzip data is damaged or cut short: ${errorMessage(error)}`) : error;
  }
}

export async function* unzstd(chunks: Chunks | Buffer[]): AsyncGenerator<Buffer> {
  const decoder = new ZSTDDecoder();
  await decoder.init();
  // The library asks for its input synchronously, so it is kept one chunk ahead.
  const waiting: Buffer[] = [];
  const output = decoder.decodeStreaming({
    [Symbol.iterator]: () => ({ next: () => ({ done: waiting.length === 0, value: waiting.shift() as Buffer }) }),
  });
  let longest = 0;
  function* decodeWhile(condition: () => boolean): Generator<Buffer> {
    // On damaged data the library yields nothing for ever. On good data, each empty result uses up some input.
    for (let empty = 0; condition(); ) {
      const { done, value } = nextOf(output);
      if (done) return;
      if (value.length > 0) yield Buffer.from(value.buffer, value.byteOffset, value.length);
      empty = value.length > 0 ? 0 : empty + 1;
      if (empty > longest + 1) throw new Error("the zstd data is damaged");
    }
  }
  for await (const chunk of chunks) {
    if (chunk.length === 0) continue;
    longest = Math.max(longest, chunk.length);
    waiting.push(chunk);
    yield* decodeWhile(() => waiting.length > 0);
  }
  yield* decodeWhile(() => true);
}

function nextOf(output: Generator<Uint8Array>): IteratorResult<Uint8Array> {
  try {
    return output.next();
  } catch {
    throw new Error("the zstd data is cut short");
  }
}
