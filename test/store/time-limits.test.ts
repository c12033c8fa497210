import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, beforeEach, expect, it, onTestFinished, vi } from "vitest";
import { Database } from "../../src/store/database.ts";
import { OverloadError } from "../../src/store/query-scheduler.ts";
import { MAX_SECONDS, QueryTimeoutError, ReadOnlySql } from "../../src/store/read-only-sql.ts";
import { Storage } from "../../src/store/storage.ts";
import { newDatabase } from "../support/collector.ts";
import { faultyLink } from "../support/faulty-link.ts";
import { all } from "../support/stored.ts";

const address = { ...newDatabase(), database: "system" };
const ENDLESS = "SELECT sum(sipHash64(number)) FROM numbers(1e15)";

// The server and the sockets are real. Only the collector's clock is moved forward.
beforeEach(() => {
  const toFake = ["setTimeout", "clearTimeout", "setInterval", "clearInterval", "Date"];
  vi.useFakeTimers({ toFake, shouldAdvanceTime: true, advanceTimeDelta: 2 });
});
afterEach(() => void vi.useRealTimers());

function closing(client) {
  onTestFinished(() => client.close());
  return client;
}

/** Moves the clock by the time limit of a query, and returns the errors so far. */
async function errorsWithinLimit(...promises) {
  const errors = promises.map(() => "no error");
  for (const [i, promise] of promises.entries()) promise.catch((error) => (errors[i] = error));
  for (let second = 0; second < MAX_SECONDS; second++) {
    await sleep(5);
    await vi.advanceTimersByTimeAsync(1000);
  }
  await sleep(50);
  return errors;
}

it("fails every kind of request while the server is paused, and works again afterwards", async () => {
  const link = await faultyLink(address);
  const database = closing(new Database(link.address, 3_600_000));
  const sql = closing(new ReadOnlySql(link.address));
  await sql.run("SELECT 1");
  link.set("paused");
  const errors = await errorsWithinLimit(
    database.rows("SELECT 1"),
    database.command("SELECT 1"),
    database.insert("none", { format: "Native", chunks: [] }),
    all(database.binaryRows("SELECT 1", {}, (row) => row.uint8())),
    ...Array.from({ length: 20 }, () => sql.run("SELECT 2")),
  );
  expect([...new Set(errors.map(String))]).toEqual([expect.stringContaining("ClickHouse is not answering")]);

  link.set("up");
  expect(await database.rows("SELECT 1 AS n")).toEqual([{ n: 1 }]);
  expect((await sql.run("SELECT 1 AS n")).rows).toEqual([{ n: 1 }]);
});

it("answers a query, and ends the first migration, if the server is paused from the start", async () => {
  const link = await faultyLink(newDatabase());
  link.set("paused");
  const storage = closing(new Storage({ writers: [link.address], reader: link.address, cluster: null, retention: {} }));
  const migration = storage.layout();
  migration.catch(() => {});
  expect(String(await errorsWithinLimit(storage.sql("SELECT 1")))).toContain("ClickHouse is not answering");
  // The migration tries twice.
  expect(String(await errorsWithinLimit(migration))).toContain("ClickHouse is not answering");
});

it("blames a slow query that had its time, and not one that waited for its turn", async () => {
  const sql = closing(new ReadOnlySql(address));
  await sql.run("SELECT 1");
  const errors = Array.from({ length: 5 }, () => sql.run(ENDLESS).catch((error) => error.constructor));
  // The steps are short, and each waits for the server, so that no ping looks overdue on a busy machine.
  for (const end = Date.now() + MAX_SECONDS * 1000; Date.now() <= end; ) {
    await vi.advanceTimersByTimeAsync(400);
    await sql.run("SELECT 1", {}, "alert");
  }
  expect(await Promise.all(errors)).toEqual([...Array(4).fill(QueryTimeoutError), OverloadError]);
});
