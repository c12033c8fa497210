import { expect, it, vi } from "vitest";
import { LargeTraceQueue } from "../../../collector/analysis/large-trace-queue.ts";

it("merges the waiting changes of a trace into one job, but keeps a job that closes runs apart", async () => {
  const [analyse, onAnalysed] = [vi.fn(async () => ({})), vi.fn()];
  const queue = new LargeTraceQueue(analyse);
  queue.add({ traceId: "t", change: { newSince: 9 } }, false, onAnalysed);
  queue.add({ traceId: "t", change: { newSince: 5, runIds: ["a"] } }, false, onAnalysed);
  queue.add({ traceId: "t", close: true, change: { runIds: ["b"] } }, false, onAnalysed);
  await queue.runDue(Number.POSITIVE_INFINITY);
  expect(analyse.mock.calls.map(([{ close, change }]) => ({ close, change }))).toEqual([
    { close: false, change: { newSince: 5, runIds: ["a"] } },
    { close: true, change: { runIds: ["b"] } },
  ]);
  expect(onAnalysed).toHaveBeenCalledTimes(3);
});

it("keeps a job that fails for the next round, and runs the others meanwhile", async () => {
  const done = [];
  const queue = new LargeTraceQueue(vi.fn(async () => ({})).mockRejectedValueOnce(new Error("outage")));
  for (const traceId of ["first", "second"]) queue.add({ traceId }, false, () => void done.push(traceId));
  await expect(queue.runDue(Date.now())).rejects.toThrow("outage");
  expect(done).toEqual(["second"]);
  await queue.runDue(Date.now());
  expect(done).toEqual(["second", "first"]);
});

it("rests a trace four times as long as its analysis took", async () => {
  const clock = vi.spyOn(Date, "now").mockReturnValue(0);
  const analyse = vi.fn(async () => clock.mockReturnValue(Date.now() + 1000));
  const queue = new LargeTraceQueue(analyse);
  const counts = [];
  for (const now of [0, 4999, 5000]) {
    queue.add({ traceId: "t" }, false, () => {});
    await queue.runDue(now);
    counts.push(analyse.mock.calls.length);
  }
  clock.mockRestore();
  expect(counts).toEqual([1, 1, 2]);
});
