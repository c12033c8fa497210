import fc from "fast-check";
import { expect, it } from "vitest";
import { RingBuffer } from "../../../collector/analysis/ring-buffer.ts";

it("holds a stretch until the write that reaches its first byte", () => {
  const ring = RingBuffer.ofSize(8);
  const first = ring.write([Buffer.from("ab"), Buffer.from("cd")]);
  ring.write([Buffer.from("efgh")]);
  expect(ring.holds(first)).toBe(true);
  ring.write([Buffer.from("i")]);
  expect(ring.holds(first)).toBe(false);
});

it("has every stretch that it claims to hold, whole and in one piece", () => {
  fc.assert(
    fc.property(fc.array(fc.integer({ min: 1, max: 8 }), { maxLength: 40 }), (lengths) => {
      const ring = RingBuffer.ofSize(16);
      const written = [];
      for (const [i, length] of lengths.entries()) {
        const bytes = Buffer.alloc(length, i + 1);
        written.push({ position: ring.write([bytes]), bytes });
        const held = written.filter(({ position }) => ring.holds(position));
        expect(held).toContain(written.at(-1));
        for (const { position, bytes } of held)
          expect(ring.bytes.subarray(ring.offsetOf(position)).subarray(0, bytes.length)).toEqual(bytes);
      }
    }),
    { seed: 1 },
  );
});

it("refuses a stretch of more than half its size", () => {
  expect(RingBuffer.ofSize(8).write([Buffer.alloc(5)])).toBeUndefined();
});
