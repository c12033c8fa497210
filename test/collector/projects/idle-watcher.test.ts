import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { FIRST_SWEEP_MS, IdleWatcher, LATER_SWEEP_MS } from "../../../collector/projects/idle-watcher.ts";
import { Activity } from "../../../collector/runtime/activity.ts";

beforeEach(() => void vi.useFakeTimers({ toFake: ["Date"] }));
afterEach(() => vi.useRealTimers());

function watching(sizes) {
  const projects = ["used", "unused"].map((database) => ({
    database,
    activity: new Activity(),
    releaseMemory: vi.fn(),
  }));
  const server = { sizes };
  const watcher = new IdleWatcher(projects, async () => new Map(Object.entries(server.sizes)));
  /** Returns the projects that the look woke. */
  async function lookAfter(ms) {
    vi.setSystemTime(Date.now() + ms);
    const before = projects.map(({ activity }) => activity.count);
    await watcher.look().catch(() => {});
    return projects.filter(({ activity }, i) => activity.count > before[i]).map(({ database }) => database);
  }
  return { server, lookAfter, used: projects[0] };
}

it("wakes a project at the start if it has a database, and later when its runs change", async () => {
  const { server, lookAfter } = watching({ used: "1" });
  expect([await lookAfter(0), await lookAfter(1000)]).toEqual([["used"], []]);
  server.sizes = { used: "2" };
  expect(await lookAfter(1000)).toEqual(["used"]);
  server.sizes = { used: "2", unused: "0" };
  expect(await lookAfter(1000)).toEqual(["unused"]);
});

it("wakes every project once after a start in an outage, and none in a later outage", async () => {
  const { server, lookAfter } = watching(null);
  expect([await lookAfter(0), await lookAfter(1000)]).toEqual([["used", "unused"], []]);
  server.sizes = { used: "1" };
  await lookAfter(1000);
  server.sizes = null;
  expect(await lookAfter(1000)).toEqual([]);
  server.sizes = { used: "2" };
  expect(await lookAfter(1000)).toEqual(["used"]);
});

it("sweeps a project once its last hours have settled, and then rarely until its next activity", async () => {
  const { lookAfter, used } = watching({ used: "1" });
  await lookAfter(0);
  expect([await lookAfter(FIRST_SWEEP_MS - 1), await lookAfter(1)]).toEqual([[], ["used"]]);
  expect([await lookAfter(LATER_SWEEP_MS - 1), await lookAfter(1)]).toEqual([[], ["used"]]);
  used.activity.note();
  expect(await lookAfter(FIRST_SWEEP_MS)).toEqual(["used"]);
});

it("frees a project's memory only after a minute without activity", async () => {
  const { lookAfter, used } = watching({ used: "1" });
  used.activity.note();
  await lookAfter(0);
  await lookAfter(59_000);
  expect(used.releaseMemory).not.toHaveBeenCalled();
  await lookAfter(1000);
  expect(used.releaseMemory).toHaveBeenCalled();
});
