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
