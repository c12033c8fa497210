// Node 20 cannot write zstd. These frames are valid, but hold only the two kinds of block that need no compressor.
const HEADER = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x58]);
const BLOCK_BYTES = 128 * 1024;

function blockHeader(type, size, isLast) {
  const header = Buffer.alloc(3);
  header.writeUIntLE((size << 3) | (type << 1) | Number(isLast), 0, 3);
  return header;
}

export const zstdFrame = (content) =>
  Buffer.concat([HEADER, blockHeader(0, Buffer.byteLength(content), true), Buffer.from(content)]);

export function zstdOfZeros(size) {
  const block = Buffer.concat([blockHeader(1, BLOCK_BYTES, false), Buffer.alloc(1)]);
  return Buffer.concat([HEADER, ...Array(size / BLOCK_BYTES).fill(block), blockHeader(0, 0, true)]);
}
