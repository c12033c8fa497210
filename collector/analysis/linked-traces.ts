/** Loads the traces that are linked with each other, and moves each run's records, in memory, to the trace where it began. */
import type { Prices } from "../../src/pricing/prices.ts";
import { findJoins } from "../../src/runs/joins.ts";
import type { Database } from "../../src/store/database.ts";
import { inGroups, loadTraces } from "../../src/store/records.ts";
import { observationSize } from "../../src/store/stored-observation.ts";
import { storedJoins } from "../../src/store/trace-links.ts";
import {
  countOwnRecords,
  lastArrival,
  type ReadTrace,
  readMissing,
  recordOwners,
  runsOf,
  withObservations,
} from "./assembly.ts";

/** All the traces that can be reached from each other by links, without those that are too large to load whole. */
export interface TraceGroup {
  traces: ReadTrace[];
  /** A linked trace has expired or was erased. */
  hasGap: boolean;
}

/** The groups of this many traces are loaded together, since each round of loading costs a query. */
const TRACES_PER_LOAD = 200;
const MAX_RECORDS = 50_000;
const MAX_CHARACTERS = 64 * 2 ** 20;

/** Yields the group of each of these traces once, a few at a time. A trace whose group exceeds the limits comes alone. */
export async function* loadGroups(
  database: Database,
  traceIds: string[],
  reread: boolean,
): AsyncGenerator<TraceGroup[]> {
  const done = new Set<string>();
  const queue = [...inGroups(traceIds, TRACES_PER_LOAD)];
  for (const queued of queue) {
    const ids = queued.filter((id) => !done.has(id));
    const { loaded, isWhole } = await loadReachable(database, ids, reread);
    if (!isWhole && ids.length > 1) {
      queue.push(...inGroups(ids, Math.ceil(ids.length / 2)));
      continue;
    }
    const available = isWhole ? loaded : new Map(ids.map((id) => [id, loaded.get(id)]));
    const groups: TraceGroup[] = [];
    for (const id of ids)
      if (!done.has(id)) groups.push(...(await splitAtExpired(database, groupOf(id, available, done))));
    await readMissing(
      database,
      groups.flatMap(({ traces }) => traces),
    );
    yield groups;
  }
}

/** A large trace maps to `undefined`, and one without records is absent. */
type Loaded = Map<string, ReadTrace | undefined>;

async function loadReachable(
  database: Database,
  traceIds: string[],
  reread: boolean,
): Promise<{ loaded: Loaded; isWhole: boolean }> {
  const loaded: Loaded = new Map();
  const wanted = new Set(traceIds);
  let [records, characters] = [0, 0];
  for (let asked = 0; asked < wanted.size; ) {
    const round = [...wanted].slice(asked);
    asked = wanted.size;
    for (const ids of inGroups(round)) {
      for await (const stored of loadTraces(database, ids)) {
        const trace = stored.isLarge ? undefined : withObservations(stored, reread);
        loaded.set(stored.id, trace);
        for (const id of trace?.links ?? []) wanted.add(id);
        records += stored.records.length;
        for (const record of stored.records) characters += observationSize(record);
        if (records > MAX_RECORDS || characters > MAX_CHARACTERS) return { loaded, isWhole: false };
      }
    }
  }
  return { loaded, isWhole: true };
}

function groupOf(traceId: string, loaded: Loaded, done: Set<string>): TraceGroup {
  const ids = new Set([traceId]);
  for (const id of ids) for (const link of loaded.get(id)?.links ?? []) ids.add(link);
  const traces = [...ids].flatMap((id) => loaded.get(id) ?? []);
  for (const { id } of traces) done.add(id);
  return { traces, hasGap: [...ids].some((id) => !loaded.has(id)) };
}

export const hasExpiredContent = ({ records }: ReadTrace): boolean =>
  records.some(({ observation }) => observation === "");

/**
 * A trace whose content has expired keeps the joins that it has, and gets no others. It is put in a group with only
 * those traces, so that the newer ones that are linked with it can still be analysed.
 */
async function splitAtExpired(database: Database, group: TraceGroup): Promise<TraceGroup[]> {
  const expired = group.traces.filter(hasExpiredContent);
  if (expired.length === 0) return [group];
  const joins = await storedJoins(
    database,
    group.traces.map(({ id }) => id),
  );
  const groups: TraceGroup[] = [];
  let rest = group.traces;
  for (const trace of expired) {
    const ids = new Set([trace.id]);
    for (const id of ids) for (const other of joins.filter((join) => join.includes(id)).flat()) ids.add(other);
    groups.push({ ...group, traces: rest.filter(({ id }) => ids.has(id)) });
    rest = rest.filter(({ id }) => !ids.has(id));
  }
  return [...groups, { ...group, traces: rest }];
}

/** Returns the same traces, in which each run that is part of another has moved to that run's trace. */
export function joinTraces(traces: ReadTrace[], prices: Prices): ReadTrace[] {
  const joins = findJoins(traces.flatMap((trace) => runsOf(trace, prices, true)));
  const byRun = new Map(joins.map((join) => [join.traceId + join.runId, join]));
  const joined = new Map(
    traces.map((trace): [string, ReadTrace] => [
      trace.id,
      {
        ...trace,
        records: [],
        observations: [],
        beforeJoin: { ownRecords: countOwnRecords(trace), lastArrival: lastArrival(trace) },
      },
    ]),
  );
  const withJoins = new Set(joins.map(({ traceId }) => traceId));
  for (const trace of traces) {
    const owners = withJoins.has(trace.id) ? recordOwners(trace) : [];
    for (const [index, record] of trace.records.entries()) {
      const observation = trace.observations[index];
      const join = byRun.get(trace.id + owners[index]);
      const home = joined.get(join?.into.traceId ?? trace.id) as ReadTrace;
      home.records.push(record);
      home.observations.push(join && observation ? { ...observation, joined: join } : observation);
    }
  }
  return [...joined.values()];
}
