import { describe, expect, it } from "vitest";
import { RecordCache, writeSummaries } from "../../../collector/analysis/record-cache.ts";
import { RingBuffer } from "../../../collector/analysis/ring-buffer.ts";
import { SpillCache } from "../../../collector/analysis/spill-cache.ts";
import { Eraser } from "../../../src/store/erasure.ts";
import { SINGLE_SERVER } from "../../../src/store/layout.ts";
import { loadTraces } from "../../../src/store/records.ts";
import { MAX_UNSTORED_BYTES } from "../../../src/store/stored-observation.ts";
import { scratch } from "../../support/collector.ts";
import { chatSpan, log, newTraceId, runSpans, span } from "../../support/records.ts";
import { all, batchOf, useRecords } from "../../support/stored.ts";

const { database, store } = useRecords();

describe("cache records", () => {
  function remembering(bytes = 100_000) {
    const ring = RingBuffer.ofSize(bytes);
    const spill = new SpillCache(scratch());
    const cache = new RecordCache(database, ring, spill);
    const write = (digests) => writeSummaries(ring, digests);
    const add = (digests) => cache.add(write(digests));
    /** Other traces take the ring round once. */
    const lap = () => {
      for (const start = ring.write([]); ring.holds(start); ) add([batchOf(runSpans()).summary]);
    };
    return { write, add, lap, spill, load: (ids) => cache.load(ids), finish: (id) => cache.finish(id) };
  }

  /** These spans are small, so only memory has their observations. */
  async function load(cache, { traceId }) {
    const [trace] = await all(cache.load([traceId]));
    const records = trace?.records ?? [];
    return {
      ids: records.map(({ recordId }) => recordId),
      remembered: records.some(({ reader }) => reader > 0),
    };
  }
  const idsOf = (spans) => spans.map(({ spanId }) => spanId).sort();

  it("are not read back", async () => {
    const [cache, spans] = [remembering(), runSpans()];
    cache.add(await store(batchOf(spans.slice(0, 1)), batchOf(runSpans())));
    cache.add(await store(batchOf(spans.slice(1))));
    expect(await load(cache, spans[0])).toEqual({ ids: idsOf(spans), remembered: true });
  });

  it("give way to the table when another collector has added to the trace", async () => {
    const [cache, spans] = [remembering(), runSpans()];
    cache.add(await store(batchOf(spans.slice(1))));
    await store(batchOf(spans.slice(0, 1)));
    expect(await load(cache, spans[0])).toEqual({ ids: idsOf(spans), remembered: false });
  });

  it("never bring back an erased record, even where another has taken its place", async () => {
    const [cache, spans] = [remembering(), runSpans()];
    cache.add(await store(batchOf(spans)));
    await new Eraser(database, SINGLE_SERVER).records([], [spans[0].traceId + spans[0].spanId], undefined);
    expect(await load(cache, spans[0])).toEqual({ ids: idsOf(spans.slice(1)), remembered: false });
    const late = span({ traceId: spans[0].traceId });
    await store(batchOf([late]));
    expect(await load(cache, late)).toEqual({ ids: idsOf([...spans.slice(1), late]), remembered: false });
  });

  it("are not taken for others that came at the same moment", async () => {
    const [cache, traceId, now] = [remembering(), newTraceId(), Date.now()];
    const [ours, theirs] = [span({ traceId }), span({ traceId })];
    cache.add(await store(batchOf([ours], now)));
    await store(batchOf([theirs], now));
    await new Eraser(database, SINGLE_SERVER).records([], [traceId + ours.spanId], undefined);
    expect((await load(cache, ours)).ids).toEqual([theirs.spanId]);
  });

  it("count a repeated record once", async () => {
    const [cache, spans] = [remembering(), runSpans()];
    cache.add(await store(batchOf(spans), batchOf(spans)));
    expect((await load(cache, spans[0])).ids).toEqual(idsOf(spans));
  });

  it("are read from the table if they are overwritten before the analysis has heard of it", async () => {
    const [cache, spans] = [remembering(), runSpans()];
    cache.add(await store(batchOf(spans)));
    for (let i = 0; i < 3; i++) cache.write([{ entries: Buffer.alloc(45_000), observations: Buffer.alloc(0) }]);
    expect(await load(cache, spans[0])).toEqual({ ids: idsOf(spans), remembered: false });
  });

  it("give way to a fuller copy from the same request, once that has replaced the first", async () => {
    const [cache, first] = [remembering(), span()];
    const fuller = span({ traceId: first.traceId, spanId: first.spanId, attributes: { more: 1 } });
    cache.add(await store(batchOf([first, fuller])));
    await database.command("OPTIMIZE TABLE stored_records FINAL");
    expect(await load(cache, first)).toEqual({ ids: [first.spanId], remembered: false });
  });

  it("of a run that outlasts the ring are as the table has them, and are not read back", async () => {
    const [cache, traceId] = [remembering(), newTraceId()];
    // The table keeps an observation only if it is this large.
    const calls = ["one", "zwei ü", "three"].map((text) =>
      chatSpan({ traceId, attributes: { "gen_ai.prompt": text.padEnd(MAX_UNSTORED_BYTES, ".") } }),
    );
    for (const call of calls) {
      cache.lap();
      cache.add(await store(batchOf([chatSpan(), call])));
    }
    const stored = await all(loadTraces(database, [traceId]));
    await database.command(
      `ALTER TABLE stored_records UPDATE observation = 'read back' WHERE trace_id = '${traceId}'`,
      {},
      { mutations_sync: "2" },
    );
    const withoutStart = ([{ records }]) => records.map(({ startedAt, ...rest }) => rest);
    expect(stored[0].records).toHaveLength(3);
    expect(withoutStart(await all(cache.load([traceId])))).toEqual(withoutStart(stored));
  });

  it("in the spill cache never bring back an erased record", async () => {
    const [cache, spans] = [remembering(), runSpans()];
    cache.add(await store(batchOf(spans)));
    cache.lap();
    expect(await load(cache, spans[0])).toEqual({ ids: idsOf(spans), remembered: true });
    await new Eraser(database, SINGLE_SERVER).records([], [spans[0].traceId + spans[0].spanId], undefined);
    expect(await load(cache, spans[0])).toEqual({ ids: idsOf(spans.slice(1)), remembered: false });
  });

  it("of no trace stay out of the spill cache", () => {
    const cache = remembering();
    cache.add([batchOf([log({ body: "a line" })]).summary]);
    cache.lap();
    expect(cache.spill.sizeOf("")).toBe(0);
  });

  it("of a finished run wait for late records in the ring, and then leave the spill cache too", async () => {
    const [cache, spans] = [remembering(), runSpans()];
    const [{ traceId }] = spans;
    cache.add(await store(batchOf(spans.slice(1))));
    cache.lap();
    cache.add(await store(batchOf(spans.slice(0, 1))));
    cache.finish(traceId);
    expect(await load(cache, spans[0])).toEqual({ ids: idsOf(spans), remembered: true });
    cache.lap();
    expect(cache.spill.sizeOf(traceId)).toBe(0);
    expect(await load(cache, spans[0])).toEqual({ ids: idsOf(spans), remembered: false });
  });

  it("leave out what waited so long in the spool that it may have expired", async () => {
    const [cache, spans] = [remembering(), runSpans()];
    cache.add(await store(batchOf(spans, Date.now() - 86_400_000)));
    expect(await load(cache, spans[0])).toEqual({ ids: idsOf(spans), remembered: false });
  });
});
