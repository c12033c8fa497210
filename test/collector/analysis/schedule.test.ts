import { describe, expect, it } from "vitest";
import { MAX_ENDED, MAX_SCHEDULED, OVERDUE_PER_PASS, Schedule } from "../../../collector/analysis/schedule.ts";

const dueAt = (schedule, now) => [...schedule.takeDue(now).keys()];

/** A thousand runs that each have sent ten spans and no root. */
function busy(maxDeferralMs) {
  const schedule = new Schedule(maxDeferralMs);
  for (let run = 0; run < 1000; run++) {
    for (let segment = 0; segment < 10; segment++) schedule.add(`open ${run}`, "in progress", segment, 0);
  }
  return schedule;
}

describe("on a quiet collector", () => {
  it("an open run is analysed after two seconds, and a long one later", () => {
    const schedule = new Schedule();
    schedule.noteResult("long", { records: 200, open: true });
    for (const traceId of ["long", "short"]) schedule.add(traceId, "in progress", 1, 0);
    expect([1999, 2000, 6999, 7000].map((now) => dueAt(schedule, now))).toEqual([[], ["short"], [], ["long"]]);
  });

  it("roots that keep coming do not postpone a trace for ever", () => {
    const schedule = new Schedule();
    for (let now = 0; now <= 2250; now += 250) schedule.add("trace", "root ended", now, now);
    expect([2499, 2500].map((now) => dueAt(schedule, now))).toEqual([[], ["trace"]]);
  });
});

describe("on a busy collector", () => {
  it("a pass analyses a few open runs, the longest waiting first", () => {
    const schedule = busy();
    const [first, second] = [dueAt(schedule, 3000), dueAt(schedule, 4000)];
    expect([first.length, first[0], second[0]]).toEqual([30, "open 0", "open 30"]);
  });

  it("no open run waits longer than two minutes, or than the limit that is given", () => {
    const [usual, limited] = [busy(), busy(30_000)];
    expect([119_999, 120_000].map((now) => dueAt(usual, now).length)).toEqual([30, 970]);
    expect([29_999, 30_000].map((now) => dueAt(limited, now).length)).toEqual([30, 970]);
  });

  it("a run that has ended on another collector is deferred no longer", () => {
    const schedule = busy();
    expect([dueAt(schedule, 3000).includes("open 999"), schedule.isDeferring]).toEqual([false, true]);
    for (const traceId of ["open 999", "unknown"]) schedule.noteEnded(traceId);
    expect(dueAt(schedule, 4000).slice(30)).toEqual(["open 999"]);
  });

  it("a flush takes them all, with what waits for each", () => {
    const due = busy().takeDue(Number.POSITIVE_INFINITY);
    expect([due.size, due.get("open 999").size]).toEqual([1000, 10]);
  });

  it("a run whose root comes waits only for its late records", () => {
    const schedule = busy();
    schedule.add("open 999", "root ended", 10, 20_000);
    expect([20_499, 20_500].map((now) => dueAt(schedule, now).includes("open 999"))).toEqual([false, true]);
  });

  it("a trace in which a run has ended does not wait for the open ones, whatever follows", () => {
    const schedule = busy();
    for (const progress of ["part ended", "in progress"]) schedule.add("open 999", progress, 10, 1000);
    expect([1999, 2000].map((now) => dueAt(schedule, now).includes("open 999"))).toEqual([false, true]);
  });

  it("so few traces are deferred that the writer never waits for them", () => {
    const schedule = new Schedule();
    for (let run = 0; run < MAX_SCHEDULED; run++) schedule.add(`open ${run}`, "in progress", 1, 0);
    do schedule.takeDue(3000);
    while (schedule.isBehind);
    expect(schedule.size).toBe(MAX_SCHEDULED / 2);
  });

  it("a run that ends does not wait for a backlog of overdue open runs", () => {
    const schedule = new Schedule();
    for (let run = 0; run < 3 * OVERDUE_PER_PASS; run++) schedule.add(`open ${run}`, "in progress", 1, 0);
    schedule.add("ended", "root ended", 1, 118_000);
    expect(dueAt(schedule, 120_000)).toContain("ended");
    expect(schedule.size).toBeGreaterThan(OVERDUE_PER_PASS);
    expect(schedule.isBehind).toBe(true);
    schedule.takeDue(Number.POSITIVE_INFINITY);
    expect([schedule.size, schedule.isBehind]).toEqual([0, false]);
  });

  it("the writer waits for many ended runs, but not for as many open ones", () => {
    const schedule = new Schedule();
    const isFullAfter = (progress) => {
      for (let run = 0; run <= MAX_ENDED; run++) schedule.add(`run ${run}`, progress, 1, 0);
      return schedule.isFull;
    };
    expect(["in progress", "part ended", "root ended"].map(isFullAfter)).toEqual([false, true, true]);
    schedule.takeDue(5000);
    expect(schedule.isFull).toBe(false);
  });

  it("a late span of a run that has ended does not wait for the open ones", () => {
    const schedule = busy();
    schedule.noteResult("ended", { records: 20, open: false });
    schedule.add("ended", "in progress", 1, 0);
    expect(dueAt(schedule, 3500)).toContain("ended");
  });
});
