import { expect, it } from "vitest";
import { ReadBackRate } from "../../../collector/analysis/read-back-rate.ts";

const MINUTE = 60_000;
const NOW = 100 * MINUTE;

function isHighAfter(...passes) {
  const rate = new ReadBackRate();
  for (const [readBack, analysed, at = NOW] of passes) rate.note(readBack, analysed, at);
  return rate.isHigh(passes.at(-1)[2] ?? NOW);
}

it("is high once a minute's passes have read back a thousand records and a twentieth of all", () => {
  expect(isHighAfter([600, 10_000], [400, 10_000, NOW + MINUTE - 1])).toBe(true);
  expect(isHighAfter([600, 10_000], [400, 10_000, NOW + MINUTE])).toBe(false);
  expect(isHighAfter([999, 999])).toBe(false);
  expect(isHighAfter([1000, 20_001])).toBe(false);
});

it("stays high for ten minutes", () => {
  const rate = new ReadBackRate();
  rate.note(1000, 1000, NOW);
  rate.note(0, 1000, NOW + 2 * MINUTE);
  expect([10 * MINUTE - 1, 10 * MINUTE].map((ms) => rate.isHigh(NOW + ms))).toEqual([true, false]);
});
