import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { frame, parseSegment, SEGMENT_HEAD } from "../../../collector/spool/segment-file.ts";
import { Spool, SpoolFullError } from "../../../collector/spool/spool.ts";
import { scratch } from "../../support/collector.ts";

const append = (spool, text) => spool.append(Buffer.from(text));

async function contents(spool) {
  await spool.seal();
  const segments = await Promise.all(spool.sealed.map((segment) => spool.read(segment)));
  return segments.flatMap(({ payloads }) => payloads.map(String));
}

it("gives the next start all that was acknowledged, in order", async () => {
  const folder = scratch();
  const texts = Array.from({ length: 200 }, (_, i) => `payload ${i}`);
  const spool = await Spool.open(folder, 1e6);
  await Promise.all(texts.map((text) => append(spool, text)));
  expect(await contents(await Spool.open(folder, 1e6))).toEqual(texts);
  await spool.seal();
});

it("counts only the new payloads of a segment that was replaced, now and at the next start", async () => {
  const folder = scratch();
  const spool = await Spool.open(folder, 1e6);
  for (const text of ["long ".repeat(1000), "second"]) await append(spool, text).then(() => spool.seal());
  await spool.replace(spool.sealed[0], [Buffer.from("short")]);
  const reopened = await Spool.open(folder, 1e6);
  expect(await contents(reopened)).toEqual(["short", "second"]);
  expect([spool.bytes, readdirSync(folder).length]).toEqual([reopened.bytes, 2]);
});

it("goes on after a write that a crash tore", async () => {
  const folder = scratch();
  const first = await Spool.open(folder, 1e6);
  await append(first, "whole").then(() => first.seal());
  appendFileSync(
    join(folder, readdirSync(folder)[0]),
    Buffer.concat(frame(Buffer.from("never acknowledged"))).subarray(0, 20),
  );
  const spool = await Spool.open(folder, 1e6);
  await append(spool, "later");
  expect(await contents(spool)).toEqual(["whole", "later"]);
});

it("loses only the frame that a damaged byte is in", () => {
  const payloads = fc.array(fc.uint8Array({ minLength: 1 }).map(Buffer.from), { minLength: 1 });
  const property = fc.property(
    payloads,
    fc.nat(),
    fc.nat(),
    fc.integer({ min: 1, max: 255 }),
    (list, which, where, flip) => {
      const frames = list.map((payload) => Buffer.concat(frame(payload)));
      const victim = frames[which % frames.length];
      victim[where % victim.length] ^= flip;
      expect(parseSegment(Buffer.concat([SEGMENT_HEAD, ...frames]))).toEqual({
        payloads: list.toSpliced(which % frames.length, 1),
        damagedBytes: victim.length,
      });
    },
  );
  fc.assert(property, { seed: 11, numRuns: 300 });
});

it("refuses past its limit, and accepts again once there is room", async () => {
  const spool = await Spool.open(scratch(), 100);
  await append(spool, "x".repeat(60));
  await expect(append(spool, "y".repeat(60))).rejects.toThrow(SpoolFullError);
  expect(spool.accepting).toBe(false);
  await spool.seal();
  await spool.remove(spool.sealed[0]);
  expect([spool.accepting, spool.bytes]).toEqual([true, 0]);
  await append(spool, "z");
  expect(await contents(spool)).toEqual(["z"]);
});

it("acknowledges nothing that the disk did not take", async () => {
  const folder = join(scratch(), "spool");
  const spool = await Spool.open(folder, 1e6);
  rmSync(folder, { recursive: true });
  await expect(append(spool, "lost")).rejects.toThrow(/the spool cannot be written/);
  expect([spool.accepting, spool.bytes]).toEqual([false, 0]);
});

it("will not start on a later release's format, and leaves it whole", async () => {
  const file = join(scratch(), "1.spool");
  const later = Buffer.concat([SEGMENT_HEAD.subarray(0, -1), Buffer.from([99, 1, 2, 3])]);
  writeFileSync(file, later);
  await expect(Spool.open(join(file, ".."), 1e6)).rejects.toThrow(/format version 99.*upgrade/);
  expect(readFileSync(file)).toEqual(later);
});
