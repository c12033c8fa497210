/** Applies erasures to the traces that the analysis has loaded. */
import { findErased, isImported, type Tombstone, tombstoneOf } from "../../src/runs/erased-records.ts";
import { isPrompt } from "../../src/runs/session-turns.ts";
import { ERASURE_DAYS, type PassErasures } from "../../src/store/erasure-log.ts";
import { lastArrival, observationsOf, type ReadTrace, recordOwners } from "./assembly.ts";

const DAY_MS = 86_400_000;

/** Returns the trace without the records that an earlier erasure covers or may cover. `erased` lists the former. */
export function withoutErased(trace: ReadTrace, { tombstones, users, lastUserErasure }: PassErasures): ReadTrace {
  const own = tombstones.get(trace.id);
  if (!own && users.size === 0) return trace;
  const firstArrival = trace.records.reduce((first, { receivedAt }) => Math.min(first, receivedAt), Infinity);
  const firstStart = trace.records.reduce((first, { startedAt }) => Math.min(first, startedAt), firstArrival);
  if (!own && firstStart > lastUserErasure) return trace;
  const found = findErased(
    trace.id,
    observationsOf(trace),
    { tombstones: own ?? [], users },
    { firstArrival, isWhole: !trace.page },
  );
  // A trace with tombstones always gets `erased`: its runs can have changed ids, so their old rows must be looked up.
  if (!own && found.ids.size === 0 && found.held.size === 0) return trace;

  const isErased = (_: unknown, index: number) => found.ids.has(trace.observations[index]?.id ?? "");
  const isKept = (_: unknown, index: number) =>
    !isErased(_, index) && !found.held.has(trace.observations[index]?.id ?? "");
  return {
    ...trace,
    records: trace.records.filter(isKept),
    observations: trace.observations.filter(isKept),
    erased: {
      recordIds: trace.records.filter(isErased).map(({ recordId }) => recordId),
      tombstones: found.tombstones,
      lastArrival: lastArrival(trace),
    },
  };
}

/**
 * The tombstones for erasing these runs or, without any, the whole trace. An import is sent again only on purpose, so it
 * leaves none. A trace that has long been quiet expects no more records, and leaves only its prompts for `tookOverId`.
 * Each tombstone comes with the trace that its record is stored under.
 */
export function tombstonesOf(
  trace: ReadTrace,
  runIds: string[],
  now: number,
): { traceId: string; tombstone: Tombstone }[] {
  const isRecent = lastArrival(trace) >= now - ERASURE_DAYS * DAY_MS;
  const owners = recordOwners(trace);
  const wanted = new Set<string | undefined>(runIds.filter((id) => trace.page?.hasRun(id) ?? true));
  return trace.observations.flatMap((one, index) => {
    if (!one || isImported(one) || !(isRecent || isPrompt(one))) return [];
    return runIds.length === 0 || wanted.has(owners[index])
      ? { traceId: one.joined?.traceId ?? trace.id, tombstone: tombstoneOf(one) }
      : [];
  });
}
