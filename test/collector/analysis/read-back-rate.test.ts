import { expect, it } from "vitest";
import { ReadBackRate } from "../../../collector/analysis/read-back-rate.ts";

const MINUTE = 60_000;
const NOW = 100 * MINUTE;

function isHighAfter(...passes) {
  const rate = new ReadBackRate();
  for (const [readBack, analysed, at = NOW] of passes) rate.note(readBack, analysed, at);
  return rate.isHigh(passes.at(-1)[2] ?? NOW);
}

it("is high once a minute's passes have read back 5,000 records and a fifth of all", () => {
  expect(isHighAfter([3000, 12_500], [2000, 12_500, NOW + MINUTE - 1])).toBe(true);
  expect(isHighAfter([3000, 12_500], [2000, 12_500, NOW + MINUTE])).toBe(false);
  expect(isHighAfter([4999, 4999])).toBe(false);
  expect(isHighAfter([5000, 25_001])).toBe(false);
});

it("stays high for ten minutes", () => {
  const rate = new ReadBackRate();
  rate.note(5000, 5000, NOW);
  rate.note(0, 1000, NOW + 2 * MINUTE);
  expect([10 * MINUTE - 1, 10 * MINUTE].map((ms) => rate.isHigh(NOW + ms))).toEqual([true, false]);
});
