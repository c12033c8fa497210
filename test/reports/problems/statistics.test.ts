import { expect, it } from "vitest";
import { isRising } from "../../../src/reports/problems/trend.ts";
import { seeded } from "../../../src/reports/statistics/random.ts";
import { stratifiedPValue } from "../../../src/statistics/stratified-test.ts";

const buckets = (count) => Array.from({ length: 24 }, (_, bucket) => count(bucket));
const stratum = (hits, runs, controlHits, controlRuns) => ({
  sample: { hits, runs },
  control: { hits: controlHits, runs: controlRuns },
});

it("calls a problem rising for a sharp or a slow rise, but not for more traffic or a burst that is over", () => {
  const even = buckets(() => 1000);
  expect(
    isRising(
      buckets((at) => (at === 23 ? 30 : 2)),
      even,
    ),
  ).toBe(true);
  expect(
    isRising(
      buckets((at) => at),
      even,
    ),
  ).toBe(true);
  expect(
    isRising(
      buckets((at) => (at > 20 ? 50 : 5)),
      buckets((at) => (at > 20 ? 10_000 : 1000)),
    ),
  ).toBe(false);
  for (const burst of [14, 21])
    expect(
      isRising(
        buckets((at) => (at === burst ? 60 : 1)),
        even,
      ),
    ).toBe(false);
});

it("calls none of a thousand steady problems rising", () => {
  const random = seeded(1);
  const draw = (rate) => Array.from({ length: 50 }).filter(() => random() < rate).length;
  const trends = Array.from({ length: 1000 }, (_, index) => buckets(() => draw((1 + (index % 20)) / 100)));
  expect(
    trends.filter((trend) =>
      isRising(
        trend,
        buckets(() => 50),
      ),
    ),
  ).toEqual([]);
});

it("bounds Fisher's exact p-value from above, whichever group is the small one", () => {
  // All 5 of one group and none of the other 95: the exact chance is 1 in C(100, 5).
  for (const table of [stratum(5, 5, 0, 95), stratum(95, 95, 0, 5)]) {
    expect(stratifiedPValue([table])).toBeGreaterThan(1 / 75_287_520);
    expect(stratifiedPValue([table])).toBeLessThan(1e-6);
  }
});

it("finds no difference where the groups differ only in their mix of strata", () => {
  expect(stratifiedPValue([stratum(90, 90, 10, 10), stratum(0, 10, 0, 990)])).toBe(1);
  expect(stratifiedPValue([stratum(90, 100, 10, 1000)])).toBeLessThan(1e-20);
});
