import { expect, it } from "vitest";
import { epochNanoseconds } from "../../src/input/epoch-time.ts";

it.each([
  "2026-01-15T10:00:00.123456Z",
  "2026-01-15 11:00:00.123456+01:00",
  "2026-01-15 10:00:00,123456",
  "1768471200.123456",
  1768471200123.456,
  1768471200123456,
  "1768471200123456000",
])("reads %j to the microsecond", (time) => expect(epochNanoseconds(time)).toBe(1768471200123456000n));

it.each(["01/02/2026 10:00", "2026-13-01", "2h", "", 7, null])("does not guess at %j", (time) =>
  expect(epochNanoseconds(time)).toBeUndefined(),
);
