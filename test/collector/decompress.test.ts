import { randomBytes } from "node:crypto";
import { expect, it, vi } from "vitest";
import { decompressFramedSnappy, decompressSnappy } from "../../collector/http/decompress.ts";

vi.mock("snappy", () => {
  throw new Error("Cannot find native binding.");
});

it.each([decompressSnappy, decompressFramedSnappy])(
  "does not blame the body if snappy has no binary (%#)",
  (decompress) =>
    expect(decompress(Buffer.from([1, 0, 65]), () => {})).rejects.toMatchObject({
      status: 415,
      message: expect.stringContaining("send gzip or zstd"),
    }),
);

it("knows the size of framed snappy before it decompresses any", async () => {
  const compressor = new (await vi.importActual("snappy")).Compressor();
  // Random bytes are stored as they are, so both types of chunk occur.
  const plain = Buffer.concat([Buffer.alloc(200_000), randomBytes(200_000)]);
  const body = Buffer.concat([compressor.update(plain), await compressor.finish()]);
  const reserve = (bytes) => {
    throw new Error(`no room for ${bytes} bytes`);
  };
  await expect(decompressFramedSnappy(body, reserve)).rejects.toThrow("no room for 400000 bytes");
});
