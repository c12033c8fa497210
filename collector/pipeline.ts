import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { errorMessage } from "../src/input/errors.ts";
import type { TelemetryRecord } from "../src/otlp/record.ts";
import type { Redactor } from "../src/redaction/redactor.ts";
import { copyToTraces, removePending, resolvePendingLinks } from "../src/store/pending-links.ts";
import { inGroups } from "../src/store/records.ts";
import { openTraces } from "../src/store/runs.ts";
import type { Storage } from "../src/store/storage.ts";
import { PENDING_TRACE } from "../src/store/views.ts";
import { analyseAll } from "./analysis/analyse-all.ts";
import type { Job, Report } from "./analysis/analysis.ts";
import { RING_BYTES } from "./analysis/record-cache.ts";
import { MAX_SCHEDULED, Schedule, SETTLE_MS } from "./analysis/schedule.ts";
import type { WorkerClient } from "./analysis/worker-client.ts";
import { BatchEncoder } from "./ingest/batch-encoder.ts";
import { BufferPool } from "./ingest/buffer-pool.ts";
import type { Metrics } from "./runtime/metrics.ts";
import { repeat } from "./runtime/repeat.ts";
import type { EncodedBatch } from "./spool/encoded-batch.ts";
import { SEGMENT_BYTES, type Segment, type Spool } from "./spool/spool.ts";
import { Turns } from "./turns.ts";
import { insertSegment } from "./writer/insert-segment.ts";

export interface PipelineParts {
  spool: Spool;
  storage: Storage;
  analyst: WorkerClient;
  redactor: Redactor;
  metrics: Metrics;
  log: Logger;
  quietMs: number;
}

const SHIP_MS = 1000;
const ANALYSE_MS = 1000;
const SWEEP_MS = 10_000;
/** Were storing to run further ahead, recent records would be overwritten before the analysis came to them. */
const MOST_UNSEEN_BYTES = RING_BYTES / 6;
const CATCH_UP_MS = 5000;

/** Moves records from a request to the spool, from there to ClickHouse, and has their traces analysed. */
export class Pipeline {
  readonly #parts: PipelineParts;
  readonly #schedule = new Schedule<Segment>();
  /** The segments that are in ClickHouse, with how many of their traces await analysis. */
  readonly #shipped = new Map<Segment, number>();
  readonly #shipping = new Turns();
  readonly #analysing = new Turns();
  readonly #stopping = new AbortController();
  readonly #packer: BatchEncoder;
  readonly #payloads = new BufferPool();
  readonly #segmentRoom = Buffer.allocUnsafeSlow(1.5 * SEGMENT_BYTES);
  /** Of the digests that the analyst was given since a pass last began. */
  #unseenBytes = 0;
  #warnedAt = 0;

  constructor(parts: PipelineParts) {
    this.#parts = parts;
    this.#packer = new BatchEncoder(parts.redactor);
  }

  start(): void {
    const every = (name: string, ms: number, task: () => Promise<unknown>) =>
      void repeat(name, ms, task, this.#stopping.signal, this.#parts.log);
    every("writing to ClickHouse", SHIP_MS, () => this.#ship());
    // A trace that waits its turn holds segments, which a spool that is filling up cannot spare.
    every("analysing runs", ANALYSE_MS, () =>
      this.#analyseDue(this.#parts.spool.halfFull ? Number.POSITIVE_INFINITY : Date.now()),
    );
    every("closing quiet runs", Math.min(SWEEP_MS, this.#parts.quietMs), () => this.#sweep(false));
  }

  /** Resolves once the records are on disk, with how many had to be left out. */
  async accept(records: TelemetryRecord[]): Promise<number> {
    if (records.length === 0) return 0;
    return this.#payloads.use(async (buffer) => {
      const { payload, failures } = this.#packer.encode(records, Date.now(), buffer);
      if (failures.length > 0) this.#parts.log.debug(errorMessage(failures[0]));
      await this.#append(payload);
      return failures.length;
    });
  }

  /** Resolves once all that was accepted before is stored and analysed. */
  async flush(close: boolean): Promise<void> {
    for (let done = false; !done; ) {
      done = await this.#ship();
      await this.#analyseDue(Number.POSITIVE_INFINITY);
    }
    await this.#sweep(close);
  }

  /** Stops the background work and drains. What cannot be drained stays in the spool for the next start. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#parts.spool.seal();
    if (this.#parts.spool.sealed.length > 0) await this.flush(false);
  }

  /** Analyses stored traces, once every analysis under way has ended. With `afresh`, from the records as sent. */
  reanalyse(jobs: Job[], afresh = false): Promise<Report> {
    return this.#analysing.take(() => this.#analyse(jobs, afresh));
  }

  #append(payload: Buffer): Promise<void> {
    return this.#parts.spool.append(payload).catch((error) => {
      if (Date.now() - this.#warnedAt > 60_000) {
        this.#warnedAt = Date.now();
        this.#parts.log.warn(`${errorMessage(error)}; senders are told to retry`);
      }
      throw error;
    });
  }

  async #analyse(jobs: Job[], afresh = false): Promise<Report> {
    const report = await analyseAll(jobs, { afresh, quietSince: this.#quietSince() }, this.#parts);
    for (const [traceId, seen] of report.traces) this.#schedule.learn(traceId, seen);
    return report;
  }

  /** What has not reached ClickHouse may be the rest of a run that only looks quiet, so the clock stops there. */
  #quietSince(): number {
    const { spool, quietMs } = this.#parts;
    const unshipped = spool.sealed.find((segment) => !this.#shipped.has(segment)) ?? spool.current;
    return (unshipped?.openedAt ?? Date.now()) - quietMs;
  }

  /** Returns whether it got through all that had been accepted when it began. */
  #ship(): Promise<boolean> {
    const { spool, storage, metrics, log } = this.#parts;
    return this.#shipping.take(async () => {
      const database = await storage.database();
      const isWaiting = (segment: Segment) => !this.#shipped.has(segment);
      // During an outage the open segment is left to fill, instead of making a small one for each try.
      for (const sealFirst of [false, true]) {
        if (sealFirst) await spool.seal();
        for (const segment of spool.sealed.filter(isWaiting)) {
          if (this.#schedule.size > MAX_SCHEDULED) return false;
          if (this.#unseenBytes > MOST_UNSEEN_BYTES) await this.#letAnalysisCatchUp();
          await this.#announce(
            segment,
            await insertSegment(segment, this.#segmentRoom, { spool, database, metrics, log }),
          );
        }
      }
      return true;
    });
  }

  /** Storing waits only so long, and goes on if the analysis fails: its own loop tries again, and reports. */
  #letAnalysisCatchUp(): Promise<void> {
    const pass = this.#analyseDue(Date.now() + SETTLE_MS).catch(() => {});
    return Promise.race([pass, sleep(CATCH_UP_MS, undefined, { ref: false })]);
  }

  /** Tells the analyst and the schedule what ClickHouse now has. */
  async #announce(segment: Segment, parcels: EncodedBatch[]): Promise<void> {
    const digests = parcels.flatMap(({ summary: digest }) => digest ?? []);
    for (const { entries, observations } of digests) this.#unseenBytes += entries.length + observations.length;
    this.#parts.analyst.remember(digests);
    const now = Date.now();
    let awaited = 0;
    for (const { manifest } of parcels) {
      const partsEnded = new Set(manifest.partsEnded);
      for (const [traceId, rooted] of manifest.traces) {
        const unrooted = partsEnded.has(traceId) ? "part ended" : "under way";
        const progress = rooted || traceId === PENDING_TRACE ? "rooted" : unrooted;
        if (this.#schedule.note(traceId, progress, segment, now)) awaited++;
      }
    }
    this.#shipped.set(segment, awaited + 1);
    await this.#letGo(segment);
  }

  #analyseDue(now: number): Promise<void> {
    return this.#analysing.take(async () => {
      this.#unseenBytes = 0;
      const due = this.#schedule.takeDue(now);
      try {
        const traceIds = [...due.keys()].filter((traceId) => traceId !== PENDING_TRACE);
        await this.#analyse(traceIds.map((traceId) => ({ traceId })));
      } catch (error) {
        for (const [traceId, segments] of due) {
          for (const segment of segments) this.#schedule.note(traceId, "rooted", segment, 0);
        }
        throw error;
      }
      for (const segments of due.values()) for (const segment of segments) await this.#letGo(segment);
      // What waits is in ClickHouse, where the next sweep finds it if this fails.
      if (due.has(PENDING_TRACE)) await this.#attach();
    });
  }

  async #letGo(segment: Segment): Promise<void> {
    const awaited = (this.#shipped.get(segment) ?? 1) - 1;
    this.#shipped.set(segment, awaited);
    if (awaited > 0) return;
    await this.#parts.spool.remove(segment);
    this.#shipped.delete(segment);
  }

  /** Finds by query what no arrival will prompt: runs that went quiet, and checks whose run came later. */
  #sweep(close: boolean): Promise<void> {
    return this.#analysing.take(async () => {
      const traceIds = await openTraces(await this.#parts.storage.database(), close ? null : this.#quietSince());
      await this.#analyse(traceIds.map((traceId) => ({ traceId, close })));
      await this.#attach();
    });
  }

  async #attach(): Promise<void> {
    const database = await this.#parts.storage.database();
    for (const adoptions of inGroups(await resolvePendingLinks(database))) {
      await copyToTraces(database, adoptions);
      const jobs = adoptions.map(
        ({ traceId, closed, records }) => [traceId, { traceId, close: closed, atLeast: records }] as const,
      );
      await this.#analyse([...new Map(jobs).values()]);
      await removePending(database, adoptions);
    }
  }
}
