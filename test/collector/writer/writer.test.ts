import { afterEach, expect, it, vi } from "vitest";
import { CYCLE_MS, cycleStart } from "../../../collector/runtime/cycle.ts";
import { Spool } from "../../../collector/spool/spool.ts";
import { Writer } from "../../../collector/writer/writer.ts";
import { scratch } from "../../support/collector.ts";
import { span } from "../../support/records.ts";
import { encoder, useRecords } from "../../support/stored.ts";

const { database } = useRecords();
const START = cycleStart(Date.now());

afterEach(() => vi.useRealTimers());

/** A writer with one span in its spool, which came at the start of a cycle. */
async function writing(limit = 1e6, storage = { database: async () => database }) {
  vi.useFakeTimers({ toFake: ["Date"], now: START });
  const spool = await Spool.open(scratch(), limit);
  const record = span();
  await spool.append(encoder.encode([record], START).payload);
  const consumer = { maxDeferralMs: 60_000, waitForRoom: async () => true, add: async () => {} };
  const writer = new Writer({ spool, storage, consumer, onInserted() {}, metrics: { stored: { inc() {} } } });
  const isStoredAt = async (ms) => {
    vi.setSystemTime(START + ms);
    await writer.writeDue();
    return (await database.rows(`SELECT 1 FROM spans WHERE trace_id = '${record.traceId}'`)).length > 0;
  };
  return { spool, writer, isStoredAt };
}

it("inserts a span when its cycle has ended", async () => {
  const { isStoredAt, writer } = await writing();
  expect([await isStoredAt(CYCLE_MS - 1), writer.watermark]).toEqual([false, START]);
  expect([await isStoredAt(CYCLE_MS), writer.watermark]).toEqual([true, START + CYCLE_MS]);
});

it("does not wait for that when the spool is filling up", async () => {
  expect(await (await writing(100)).isStoredAt(1)).toBe(true);
});

it("excuses a stored segment's wait only while the analysis works, and up to its limit", async () => {
  const { isStoredAt, writer, spool } = await writing();
  await isStoredAt(CYCLE_MS);
  const excusedAt = (ms) => {
    vi.setSystemTime(START + ms);
    writer.noteConsumerIsCurrent();
    return spool.sealed[0].deferredMs;
  };
  expect([spool.sealed[0].deferredMs, excusedAt(10_000), excusedAt(90_000)]).toEqual([undefined, 10_000, 60_000]);
});

it("says that it is failing until a write has worked", async () => {
  const storage = { database: () => Promise.reject(new Error("down")) };
  const { isStoredAt, writer } = await writing(1e6, storage);
  await expect(isStoredAt(CYCLE_MS)).rejects.toThrow("down");
  expect(writer.isFailing).toBe(true);
  storage.database = async () => database;
  expect([await isStoredAt(CYCLE_MS), writer.isFailing]).toEqual([true, false]);
});
