import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { OverloadError, QueryScheduler, SHORT_SLOT_MS } from "../../src/store/query-scheduler.ts";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Queries that run until the test finishes them or their signal aborts. */
function scheduled(limits = {}) {
  const scheduler = new QueryScheduler({ slots: 1, shortSlots: 1, maxQueries: 10, ...limits });
  const running = new Map();
  const starts = [];
  function add(name, canPreempt = true) {
    const caller = new AbortController();
    const task = (signal) =>
      new Promise((resolve, reject) => {
        starts.push(name);
        running.set(name, () => resolve(name));
        signal.addEventListener("abort", () => running.delete(name) && reject(signal.reason));
      });
    return { result: scheduler.run(task, caller.signal, canPreempt).catch((error) => error), caller };
  }
  async function finish(name) {
    running.get(name)();
    running.delete(name);
    await vi.advanceTimersByTimeAsync(0);
  }
  return { add, finish, starts, running: () => [...running.keys()] };
}

it("lets a new query run after one short slot, however many slow ones wait", async () => {
  const { add, finish, running } = scheduled();
  for (const name of ["a", "b", "c", "d"]) add(name);
  const quick = add("quick");
  expect(running()).toEqual(["a", "b"]);
  await vi.advanceTimersByTimeAsync(SHORT_SLOT_MS);
  await finish("quick");
  expect([await quick.result, running()]).toEqual(["quick", ["a", "d"]]);
});

it("starts a preempted query again in a regular slot, and does not stop it there", async () => {
  const { add, finish, starts, running } = scheduled();
  const [, slow] = [add("a"), add("slow")];
  await vi.advanceTimersByTimeAsync(SHORT_SLOT_MS);
  expect(running()).toEqual(["a"]);
  await finish("a");
  await vi.advanceTimersByTimeAsync(10 * SHORT_SLOT_MS);
  await finish("slow");
  expect([await slow.result, starts]).toEqual(["slow", ["a", "slow", "slow"]]);
});

it("moves a running query to a regular slot without starting it again", async () => {
  const { add, finish, starts, running } = scheduled();
  for (const name of ["a", "b"]) add(name);
  await finish("a");
  await vi.advanceTimersByTimeAsync(SHORT_SLOT_MS);
  expect([running(), starts]).toEqual([["b"], ["a", "b"]]);
});

it("does not preempt a query that the server would go on running", async () => {
  const { add, running } = scheduled();
  for (const name of ["a", "b", "c"]) add(name, false);
  await vi.advanceTimersByTimeAsync(SHORT_SLOT_MS);
  expect(running()).toEqual(["a", "b"]);
});

it("refuses a query past its limit at once, and frees the place of one whose caller leaves", async () => {
  const { add, running } = scheduled({ shortSlots: 0, maxQueries: 2 });
  const [first, second] = [add("first"), add("second")];
  expect(await add("third").result).toBeInstanceOf(OverloadError);
  second.caller.abort("left");
  add("fourth");
  first.caller.abort("left");
  expect([await first.result, await second.result, running()]).toEqual(["left", "left", ["fourth"]]);
});
