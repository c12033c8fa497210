import type { Depth } from "../../src/dialects/dialect.ts";
import { READER_VERSION, read } from "../../src/dialects/read.ts";
import type { Prices } from "../../src/pricing/prices.ts";
import { assemble, runIdsByObservation } from "../../src/runs/assemble.ts";
import { holdsContent, needingFullRead } from "../../src/runs/full-reads.ts";
import type { Observation } from "../../src/runs/observation.ts";
import type { Run } from "../../src/runs/run.ts";
import type { Database } from "../../src/store/database.ts";
import { loadRecords, type RecordSummary, type StoredTrace } from "../../src/store/records.ts";

/** A stored trace with the observation of each of its records, in their order. One that is still to be read is missing. */
export interface ReadTrace extends StoredTrace {
  observations: (Observation | undefined)[];
}

/** Takes the observations that were made on arrival, unless `reread`, and unless another reader made them. */
export function withObservations({ id, records, cut }: StoredTrace, reread: boolean): ReadTrace {
  const observations = records.map(({ reader, observation }) =>
    reread || reader !== READER_VERSION || observation === "" ? undefined : JSON.parse(observation),
  );
  return { id, records, cut, observations };
}

/** No record of it has content or remains to be read. */
export const isBare = ({ observations }: ReadTrace): boolean =>
  observations.every((one) => one !== undefined && !holdsContent(one) && !one.partial);

/** Reads from the records as they were sent what is missing, and then those whose whole input matters. */
export async function complete(database: Database, traces: ReadTrace[]): Promise<void> {
  const missing = traces.flatMap((trace) => placesIn(trace, (observation) => observation === undefined));
  await readAgain(database, missing, "recent");
  const abridged = traces.flatMap((trace) => {
    const wanted = new Set(needingFullRead(observationsOf(trace)));
    return placesIn(trace, (observation) => observation !== undefined && wanted.has(observation));
  });
  await readAgain(database, abridged, "whole");
}

interface Place {
  trace: ReadTrace;
  index: number;
}

function placesIn(trace: ReadTrace, isChosen: (observation: Observation | undefined) => boolean): Place[] {
  const places: Place[] = [];
  for (const [index, observation] of trace.observations.entries()) {
    if (isChosen(observation)) places.push({ trace, index });
  }
  return places;
}

async function readAgain(database: Database, places: Place[], depth: Depth): Promise<void> {
  const byRecord = new Map(places.map((place) => [place.trace.records[place.index] as RecordSummary, place]));
  for await (const [summary, record] of loadRecords(database, [...byRecord.keys()])) {
    const { trace, index } = byRecord.get(summary) as Place;
    trace.observations[index] = read(record, depth);
  }
}

const observationsOf = (trace: ReadTrace): Observation[] => trace.observations.filter((one) => one !== undefined);

/** When the agent's own telemetry last arrived. A late check does not count, or it would reopen a quiet run. */
export const lastArrival = (trace: StoredTrace): number =>
  trace.records.reduce((latest, record) => (record.attached ? latest : Math.max(latest, record.receivedAt)), 0);

export function runsOf(trace: ReadTrace, prices: Prices, quiet: boolean): Run[] {
  const runs = assemble(trace.id, observationsOf(trace), { prices, quiet, arrivedAt: lastArrival(trace) });
  if (trace.cut) for (const run of runs) run.flaws.push("too_many_records");
  return runs;
}

/** The id of the run that each record belongs to, in the records' order. */
export function recordOwners(trace: ReadTrace): (string | undefined)[] {
  const owners = runIdsByObservation(trace.id, observationsOf(trace), lastArrival(trace));
  return trace.observations.map((observation) => owners.get(observation?.id ?? ""));
}

/** The runs that have lost content to retention. Their stored labels know more than a new analysis could. */
export function expiredRuns(trace: ReadTrace): Set<string | undefined> {
  const hasExpired = (record: RecordSummary | undefined) => record?.observation === "";
  if (!trace.records.some(hasExpired)) return new Set();
  return new Set(recordOwners(trace).filter((_, i) => hasExpired(trace.records[i])));
}

/** A late check is not counted, so that it cannot make up for a span that has expired. */
export const ownRecords = (trace: StoredTrace): number => trace.records.filter((record) => !record.attached).length;
