import { describe, expect, test } from "vitest";
import { generated } from "../../bench/input/generated.ts";
import { buildLoad, sumCounts } from "../../bench/input/load.ts";
import { atLeast, atMost, figure, under } from "../../bench/measure/figures.ts";
import { assertStored, measureLoad, withInstance } from "../../bench/measure/measurement.ts";
import { scratchFolder } from "../../bench/measure/processes.ts";
import { install, orSkip } from "../../bench/systems/install.ts";
import { runlight } from "../../bench/systems/runlight.ts";

test("a figure is judged by its median", () => {
  expect(figure("delay", "s", [9, 1, 2, 4], under(6))).toMatchObject({
    median: 3,
    least: 1,
    most: 9,
    target: { ratio: 0.5, met: true },
  });
  const met = (target) => figure("delay", "s", [5], target).target.met;
  expect([under(5), atMost(5), atLeast(5), atLeast(6)].map(met)).toEqual([false, true, true, false]);
});

test("no sample meets no target", () => {
  expect(figure("delay", "s", [], under(5)).target.met).toBe(false);
});

test.each([{ spans: 99 }, { spans: 101 }, { runs: 4 }, { contentBytes: 900 }])("storing %o fails a trial", (flaw) => {
  const sent = { spans: 100, runs: 5, contentBytes: 1000 };
  expect(() => assertStored(sent, { ...sent, ...flaw })).toThrow(/but found/);
});

test("a peer that cannot be installed is skipped with the reason", async () => {
  const [cache, notes] = [scratchFolder(), []];
  const installing = install(cache.path, { folder: "peer-1", commands: [["no-such-compiler"]] });
  expect(await orSkip(installing, (note) => notes.push(note)).finally(cache.remove)).toBeUndefined();
  expect(notes).toEqual(["skipped: peer-1 cannot be had: no-such-compiler is not installed"]);
});

describe.runIf(process.platform === "linux")("against the built collector", () => {
  test("a trial finds all that it sent, and CPU time in both processes", { timeout: 90_000 }, async () => {
    const recipe = { source: generated, spans: 300, content: true, openRuns: 5, requestSpans: 50 };
    const [warmUp, load] = [1, 2].map((seed) => buildLoad({ ...recipe, seed }));
    await withInstance(runlight([]), async (instance) => {
      const { collectorSeconds, databaseSeconds } = await measureLoad(instance, warmUp, load);
      expect(Math.min(collectorSeconds, databaseSeconds)).toBeGreaterThan(0);
      expect(await instance.stored()).toMatchObject({ spans: 600, runs: sumCounts([...warmUp, ...load]).runs });
    });
  });
});
