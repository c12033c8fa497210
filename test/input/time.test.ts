import { expect, it } from "vitest";
import { formatTime, parseRange, parseTime } from "../../src/input/time.ts";

const clock = { now: Date.parse("2026-03-10T12:00:00Z"), zone: "Europe/Paris" };
const iso = (ms) => new Date(ms).toISOString().replace(".000", "");

it.each([
  ["now", "2026-03-10T12:00:00Z"],
  ["2h", "2026-03-10T10:00:00Z"],
  ["1h30m", "2026-03-10T10:30:00Z"],
  [" 90 Minutes ago ", "2026-03-10T10:30:00Z"],
  ["now-7d", "2026-03-03T12:00:00Z"],
  ["today", "2026-03-09T23:00:00Z"],
  ["yesterday", "2026-03-08T23:00:00Z"],
  ["yesterday 9:05", "2026-03-09T08:05:00Z"],
  ["11:30", "2026-03-10T10:30:00Z"],
  ["2026-07-01", "2026-06-30T22:00:00Z"],
  ["2026-03-01 14:30", "2026-03-01T13:30:00Z"],
  ["2026-03-01 9:30 UTC", "2026-03-01T09:30:00Z"],
  ["2026-03-01T14:30:00.250Z", "2026-03-01T14:30:00.250Z"],
  ["2026-03-01 14:30:00 -05:00", "2026-03-01T19:30:00Z"],
  ["1772375400", "2026-03-01T14:30:00Z"],
  ["1772375400000", "2026-03-01T14:30:00Z"],
])("reads %s", (text, expected) => expect(iso(parseTime(text, clock))).toBe(expected));

it.each(["", "soon", "5", "3 fortnights", "01/02/2026", "2026-02-30", "25:00"])("refuses %j, with examples", (text) => {
  expect(() => parseTime(text, clock)).toThrow(/is not a time: try 2h/);
});

it("takes a day at the end of a range as the whole day", () => {
  const { from, to } = parseRange("yesterday", "yesterday", clock);
  expect([from, to].map((time) => formatTime(time, clock.zone))).toEqual([
    "2026-03-09 00:00:00",
    "2026-03-09 23:59:59",
  ]);
});

it("refuses a range that ends before it starts, and an unknown zone", () => {
  expect(() => parseRange("1h", "2h", clock)).toThrow(/is after the end/);
  expect(() => parseTime("now", { ...clock, zone: "Mars/Olympus" })).toThrow(/not a time zone/);
});
