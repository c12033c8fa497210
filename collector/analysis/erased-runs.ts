/** Applies erasures to the traces that the analysis has loaded. */
import { findErased, type Tombstone, tombstoneOf } from "../../src/runs/erased-records.ts";
import { ERASURE_DAYS, type PassErasures } from "../../src/store/erasure-log.ts";
import { lastArrival, observationsOf, type ReadTrace, recordOwners } from "./assembly.ts";

const DAY_MS = 86_400_000;

/** Returns the trace without the records that an earlier erasure covers. Those are then listed in `erased`. */
export function withoutErased(trace: ReadTrace, { tombstones, users, lastUserErasure }: PassErasures): ReadTrace {
  const own = tombstones.get(trace.id);
  const firstArrival = trace.records.reduce((first, { receivedAt }) => Math.min(first, receivedAt), Infinity);
  if (!own && firstArrival > lastUserErasure) return trace;
  const found = findErased(
    trace.id,
    observationsOf(trace),
    { tombstones: own ?? [], users },
    { firstArrival, isWhole: !trace.page },
  );
  if (found.ids.size === 0) return trace;

  const isErased = (_: unknown, index: number) => found.ids.has(trace.observations[index]?.id ?? "");
  const isKept = (_: unknown, index: number) => !isErased(_, index);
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
 * The tombstones for erasing these runs or, without any, the whole trace. A trace that has long been quiet expects no
 * more records, and an import is sent again only on purpose, so neither leaves any.
 */
export function tombstonesOf(trace: ReadTrace, runIds: string[], now: number): Tombstone[] {
  if (lastArrival(trace) < now - ERASURE_DAYS * DAY_MS) return [];
  const owners = recordOwners(trace);
  const wanted = new Set<string | undefined>(runIds.filter((id) => trace.page?.hasRun(id) ?? true));
  return trace.observations.flatMap((one, index) =>
    one && one.facts.source !== "import" && (runIds.length === 0 || wanted.has(owners[index])) ? tombstoneOf(one) : [],
  );
}
