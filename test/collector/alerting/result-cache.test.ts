import { expect, test } from "vitest";
import { Evaluation } from "../../../collector/alerting/evaluation.ts";
import { ResultCache } from "../../../collector/alerting/result-cache.ts";

const MINUTE = 60_000;
const HEAVY = { id: "heavy", origin: "built-in", severity: "ticket", sql: "SELECT 1", minutes: 1, reuseIntervals: 5 };

/** The minutes, of the first 12, in which the rule's query runs. */
async function queriedIn(rule, flushMinute = Number.POSITIVE_INFINITY) {
  const minutes = [];
  let flushedAt = 0;
  const cache = new ResultCache(MINUTE, () => flushedAt);
  for (let minute = 0; minute < 12; minute++) {
    if (minute === flushMinute) flushedAt = minute * MINUTE;
    const sql = async () => minutes.push(minute) && { columns: [], rows: [{ value: 1 }] };
    const outcome = await new Evaluation([rule], minute * MINUTE, sql, cache).outcomeOf(rule);
    expect(outcome.samples).toHaveLength(1);
  }
  return minutes;
}

test("a ticket that reads days of runs is queried every few intervals, and at once after a flush", async () => {
  expect(await queriedIn(HEAVY)).toEqual([0, 5, 10]);
  expect(await queriedIn(HEAVY, 2)).toEqual([0, 2, 7]);
});

test("it is queried each interval once it is made a page", async () => {
  expect(await queriedIn({ ...HEAVY, severity: "page" })).toHaveLength(12);
});
