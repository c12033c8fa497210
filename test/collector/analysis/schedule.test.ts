import { describe, expect, it } from "vitest";
import { MAX_SCHEDULED, Schedule } from "../../../collector/analysis/schedule.ts";

const dueAt = (schedule, now) => [...schedule.takeDue(now).keys()];

/** A thousand runs that each have sent ten spans and no root. */
function busy() {
  const schedule = new Schedule();
  for (let run = 0; run < 1000; run++) {
    for (let segment = 0; segment < 10; segment++) schedule.note(`open ${run}`, "under way", segment, 0);
  }
  return schedule;
}

describe("on a quiet collector", () => {
  it("an open run is looked at after three seconds, and a long one later", () => {
    const schedule = new Schedule();
    schedule.learn("long", { records: 200, open: true });
    for (const traceId of ["long", "short"]) schedule.note(traceId, "under way", 1, 0);
    expect([2999, 3000, 7999, 8000].map((now) => dueAt(schedule, now))).toEqual([[], ["short"], [], ["long"]]);
  });

  it("roots that keep coming do not put a trace off for ever", () => {
    const schedule = new Schedule();
    for (let now = 0; now <= 4000; now += 1000) schedule.note("trace", "rooted", now, now);
    expect([4499, 4500].map((now) => dueAt(schedule, now))).toEqual([[], ["trace"]]);
  });
});

describe("on a busy collector", () => {
  it("a pass looks at a few open runs, the longest waiting first", () => {
    const schedule = busy();
    const [first, second] = [dueAt(schedule, 3000), dueAt(schedule, 4000)];
    expect([first.length, first[0], second[0]]).toEqual([30, "open 0", "open 30"]);
  });

  it("no open run waits longer than 30 seconds", () => {
    const schedule = busy();
    expect([29_999, 30_000].map((now) => dueAt(schedule, now).length)).toEqual([30, 970]);
  });

  it("a flush takes them all, with what each holds", () => {
    const due = busy().takeDue(Number.POSITIVE_INFINITY);
    expect([due.size, due.get("open 999").size]).toEqual([1000, 10]);
  });

  it("a run whose root comes waits only for its stragglers", () => {
    const schedule = busy();
    schedule.note("open 999", "rooted", 10, 20_000);
    expect([21_499, 21_500].map((now) => dueAt(schedule, now).includes("open 999"))).toEqual([false, true]);
  });

  it("a trace in which a run has ended does not wait for the open ones, whatever follows", () => {
    const schedule = busy();
    for (const progress of ["part ended", "under way"]) schedule.note("open 999", progress, 10, 1000);
    expect([2999, 3000].map((now) => dueAt(schedule, now).includes("open 999"))).toEqual([false, true]);
  });

  it("so few traces are put off that storing never waits for them", () => {
    const schedule = new Schedule();
    for (let run = 0; run < MAX_SCHEDULED; run++) schedule.note(`open ${run}`, "under way", 1, 0);
    schedule.takeDue(3000);
    expect(schedule.size).toBe(MAX_SCHEDULED / 2);
  });

  it("a late span of a run that has ended does not wait for the open ones", () => {
    const schedule = busy();
    schedule.learn("ended", { records: 20, open: false });
    schedule.note("ended", "under way", 1, 0);
    expect(dueAt(schedule, 3500)).toContain("ended");
  });
});
