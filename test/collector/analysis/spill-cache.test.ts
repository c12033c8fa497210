import { readdirSync, readlinkSync, rmdirSync } from "node:fs";
import fc from "fast-check";
import { afterEach, expect, it, vi } from "vitest";
import { SpillCache } from "../../../collector/analysis/spill-cache.ts";
import { scratch } from "../../support/collector.ts";

const add = (spill, texts) =>
  spill.add(
    Buffer.from(Object.values(texts).join("")),
    Object.entries(texts).map(([key, text]) => [key, text.length]),
  );
const textsOf = (spill, ...keys) => keys.map((key) => spill.get(key).toString());
afterEach(() => vi.useRealTimers());

it("gives each key what was added to it since it was last deleted", () => {
  const folder = scratch();
  const key = fc.constantFrom("a", "b", "c");
  const step = fc.oneof(key, fc.dictionary(key, fc.string({ minLength: 1 })));
  fc.assert(
    fc.property(fc.array(step, { maxLength: 30 }), (steps) => {
      const [spill, expected] = [new SpillCache(folder, { fileBytes: 20 }), { a: "", b: "", c: "" }];
      for (const each of [...steps, "a", "b", "c"]) {
        if (typeof each === "string") {
          spill.delete(each);
          expected[each] = "";
        } else {
          add(spill, each);
          for (const [name, text] of Object.entries(each)) expected[name] += text;
        }
        expect(textsOf(spill, "a", "b", "c")).toEqual(Object.values(expected));
      }
    }),
    { seed: 1, numRuns: 100 },
  );
});

it("holds more for a key than its buffer does", () => {
  const [spill, text] = [new SpillCache(scratch()), "0123456789".repeat(300_000)];
  add(spill, { a: text });
  expect(textsOf(spill, "a")[0] === text).toBe(true);
});

it.each([{ files: 2, fileBytes: 1 }, { keys: 2 }])("drops the oldest key past %j", (limits) => {
  const spill = new SpillCache(scratch(), limits);
  for (const key of ["a", "b", "c"]) add(spill, { [key]: key });
  expect(textsOf(spill, "a", "b", "c")).toEqual(["", "b", "c"]);
});

it("drops after an hour what no one deleted", () => {
  vi.useFakeTimers();
  const spill = new SpillCache(scratch(), { fileBytes: 1 });
  for (const key of ["a", "b"]) {
    add(spill, { [key]: key });
    vi.advanceTimersByTime(40 * 60_000);
  }
  add(spill, {});
  expect(textsOf(spill, "a", "b")).toEqual(["", "b"]);
});

it("forgets a key that it cannot add to", () => {
  const folder = scratch();
  const spill = new SpillCache(folder, { fileBytes: 1 });
  add(spill, { a: "one", b: "two" });
  rmdirSync(folder);
  add(spill, { a: "more" });
  expect(textsOf(spill, "a", "b")).toEqual(["", "two"]);
});

it.runIf(process.platform === "linux")("names no file, and gives the disk back with the last key", () => {
  const folder = scratch();
  const target = (descriptor) => {
    try {
      return readlinkSync(`/proc/self/fd/${descriptor}`);
    } catch {
      return "";
    }
  };
  const openFiles = () => readdirSync("/proc/self/fd").filter((each) => target(each).startsWith(folder)).length;
  const spill = new SpillCache(folder);
  add(spill, { a: "one", b: "two" });
  spill.delete("a");
  expect([readdirSync(folder), openFiles()]).toEqual([[], 1]);
  spill.delete("b");
  expect(openFiles()).toBe(0);
});
