import type { Depth } from "../../src/dialects/dialect.ts";
import { READER_VERSION, read } from "../../src/dialects/read.ts";
import type { Prices } from "../../src/pricing/prices.ts";
import { assemble, runIdsByObservation } from "../../src/runs/assemble.ts";
import { resourcesOf } from "../../src/runs/attributes.ts";
import type { Tombstone } from "../../src/runs/erased-records.ts";
import { holdsContent, needingFullRead } from "../../src/runs/full-reads.ts";
import type { Observation } from "../../src/runs/observation.ts";
import type { Run } from "../../src/runs/run.ts";
import type { RunScope } from "../../src/runs/trace-split.ts";
import type { Database } from "../../src/store/database.ts";
import { loadRecords, type RecordSummary, type StoredTrace } from "../../src/store/records.ts";
import { linkedTraceOf } from "../../src/store/trace-links.ts";

/** A stored trace with one observation for each record, in order. A record that has not been read yet has none. */
export interface ReadTrace extends StoredTrace {
  observations: (Observation | undefined)[];
  /** Present if these records are only a part of a large trace. */
  page?: Page;
  /** The traces that may hold other parts of its runs, if there are any. */
  links?: string[];
  /** Present once records were moved between it and those traces. It describes the trace before that. */
  beforeJoin?: Pick<Page, "ownRecords" | "lastArrival">;
  /** Present if an erasure applies to the trace, and can have left records out. `lastArrival` includes those. */
  erased?: { recordIds: string[]; tombstones: Tombstone[]; lastArrival: number };
}

export interface Page extends RunScope {
  /** These two describe the whole trace. */
  ownRecords: number;
  lastArrival: number;
}

/** Parses the stored observations. It skips those of another reader version, and with `reread` all of them. */
export function withObservations({ id, records: rows }: StoredTrace, reread: boolean): ReadTrace {
  const links = rows.some(linkedTraceOf) ? rows.flatMap((row) => linkedTraceOf(row) ?? []) : undefined;
  const records = links ? rows.filter((row) => !linkedTraceOf(row)) : rows;
  const observations = records.map(({ reader, observation }) =>
    reread || reader !== READER_VERSION || observation === "" ? undefined : JSON.parse(observation),
  );
  return { id, records, observations, links };
}

/** True if every record has been read and none holds content. */
export const hasNoContent = ({ observations }: ReadTrace): boolean =>
  observations.every((one) => one !== undefined && !holdsContent(one) && !one.partial);

/** Loads and reads the records that have no observation yet, and then those whose full input is needed. */
export async function readMissing(database: Database, traces: ReadTrace[]): Promise<void> {
  const missing = traces.flatMap((trace) => selectRecords(trace, (observation) => observation === undefined));
  await readAgain(database, missing, "recent");
  await readAgain(database, traces.flatMap(withUnknownResource), "recent");
  const partial = traces.flatMap((trace) => {
    const wanted = new Set(needingFullRead(observationsOf(trace)));
    return selectRecords(trace, (observation) => observation !== undefined && wanted.has(observation));
  });
  await readAgain(database, partial, "whole");
}

interface RecordRef {
  trace: ReadTrace;
  index: number;
}

function selectRecords(trace: ReadTrace, isChosen: (observation: Observation | undefined) => boolean): RecordRef[] {
  const refs: RecordRef[] = [];
  for (const [index, observation] of trace.observations.entries()) {
    if (isChosen(observation)) refs.push({ trace, index });
  }
  return refs;
}

/** One record for each resource that the loaded observations know only by its hash. */
function withUnknownResource(trace: ReadTrace): RecordRef[] {
  const known = new Set(resourcesOf(observationsOf(trace)).keys()).add(undefined);
  return selectRecords(trace, (one) => !known.has(one?.resourceHash) && Boolean(known.add(one?.resourceHash)));
}

async function readAgain(database: Database, refs: RecordRef[], depth: Depth): Promise<void> {
  const byRecord = new Map(refs.map((ref) => [ref.trace.records[ref.index] as RecordSummary, ref]));
  for await (const [summary, record] of loadRecords(database, [...byRecord.keys()])) {
    const { trace, index } = byRecord.get(summary) as RecordRef;
    trace.observations[index] = read(record, depth);
  }
}

export const observationsOf = (trace: ReadTrace): Observation[] =>
  trace.observations.filter((one) => one !== undefined);

/** When the agent's own telemetry last arrived. A late check does not count, or it would reopen a quiet run. */
export const lastArrival = (trace: StoredTrace & Pick<ReadTrace, "page" | "beforeJoin">): number =>
  trace.page?.lastArrival ??
  trace.records.reduce(
    (latest, record) => (record.attached ? latest : Math.max(latest, record.receivedAt)),
    trace.beforeJoin?.lastArrival ?? 0,
  );

export function runsOf(trace: ReadTrace, prices: Prices, quiet: boolean): Run[] {
  const runs = assemble(trace.id, observationsOf(trace), { prices, quiet, arrivedAt: lastArrival(trace) });
  const { page } = trace;
  if (!page) return runs;
  for (const run of runs) if (page.isTruncated(run.id)) run.flaws.push("too_many_records");
  return runs.filter((run) => page.hasRun(run.id));
}

/** The id of the run that each record belongs to, in the records' order. */
export function recordOwners(trace: ReadTrace): (string | undefined)[] {
  const owners = runIdsByObservation(trace.id, observationsOf(trace), lastArrival(trace));
  return trace.observations.map((observation) => owners.get(observation?.id ?? ""));
}

/** Returns the runs whose content has expired. Their stored labels are better than a new analysis could give. */
export function expiredRuns(trace: ReadTrace): Set<string | undefined> {
  const hasExpired = (record: RecordSummary | undefined) => record?.observation === "";
  if (!trace.records.some(hasExpired)) return new Set();
  return new Set(recordOwners(trace).filter((_, i) => hasExpired(trace.records[i])));
}

/** Linked annotations are not counted, so that a late check cannot hide that a span has expired. */
export const countOwnRecords = (trace: StoredTrace & Pick<ReadTrace, "page" | "beforeJoin">): number =>
  trace.page?.ownRecords ?? trace.beforeJoin?.ownRecords ?? trace.records.filter((record) => !record.attached).length;
