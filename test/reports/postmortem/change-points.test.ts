import { expect, test } from "vitest";
import { findChangePoints } from "../../../src/reports/postmortem/change-points.ts";

/** One run for each letter, a millisecond apart: `x` was affected. */
const changePoints = (runs, isOver = false) =>
  findChangePoints(
    [...runs].map((letter, time) => ({ from: time, to: time, runs: 1, hits: Number(letter === "x") })),
    { hits: 60, runs: 100 },
    { hits: 2, runs: 100 },
    isOver,
  );

test("a lone failure long before is not the onset", () => {
  expect(changePoints(".x........xx.xx.x")).toMatchObject({ onset: 10, last: 16 });
});

test("a lucky streak is no recovery, and a long one is", () => {
  expect(changePoints("....xx.xx......").recoveryRange).toBeNull();
  expect(changePoints("....xx.xx..........").recoveryRange).not.toBeNull();
});

test("an incident is over if all later runs are known to be healthy", () => {
  expect(changePoints("....xx.xx.", true).recoveryRange).toMatchObject({ to: 9 });
});
