/** Reads the index of a large trace: each record's place in the tree, without its content. */
import { GEN_AI, MAX_RUN_ID, RUNLIGHT } from "../contract/attributes.ts";
import type { IndexEntry } from "../runs/trace-split.ts";
import type { Database } from "./database.ts";
import { RUN_TARGET_PREFIX } from "./pending-links.ts";
import type { RowReader } from "./row-binary/reader.ts";

export interface TraceIndex {
  /** In the order in which they started, with the non-step leaves last. */
  entries: IndexEntry[];
  /** The trace has more steps than the index may hold, and the latest ones are missing. */
  truncated: boolean;
  /** How many records the trace has, without linked annotations, and when the last of them arrived. */
  ownRecords: number;
  lastArrival: number;
}

/** An entry takes about 200 bytes of memory. */
export const MAX_INDEX_ENTRIES = 1_000_000;

const OF_TRACE = "PREWHERE trace_id = {traceId:String}";
const PARENT_ID = "if(signal = 'span', parent_span_id, log_span_id)";

const ENTRIES = `
  SELECT
    record_id,
    ${PARENT_ID} AS parent_id,
    toString(observed_kind),
    signal = 'log',
    attributes[{runIdKey:String}] AS own_run_id,
    if(own_run_id = '', resource[{runIdKey:String}], ''),
    signal = 'span' AND mapContains(attributes, {runIdKey:String}),
    target,
    if(observed_kind = 'check' OR target != '', attributes[{responseIdKey:String}], ''),
    observed_kind = 'frame' AND record_id GLOBAL NOT IN (SELECT ${PARENT_ID} FROM stored_records ${OF_TRACE}) AS is_leaf,
    target = '' AND received_at >= fromUnixTimestamp64Milli({newSince:Int64})
  FROM stored_records FINAL
  ${OF_TRACE}
  ORDER BY is_leaf, started_at, record_id
  LIMIT {leaves:UInt32} BY if(is_leaf, parent_id, ''), if(is_leaf, '', record_id)
  LIMIT {limit:UInt32}`;

const TOTALS = `
  SELECT count() AS ownRecords, toUnixTimestamp64Milli(max(received_at)) AS lastArrival
  FROM stored_records FINAL
  ${OF_TRACE}
  WHERE target = ''`;

function readEntry(row: RowReader): IndexEntry {
  const [recordId, parentId, kind, isLog] = [row.string(), row.string(), row.string(), row.uint8() === 1];
  const runId = (row.string() + row.string()).slice(0, MAX_RUN_ID);
  const [opensRun, target, targetResponseId] = [row.uint8() === 1, row.string(), row.string()];
  const targetRunId = target.startsWith(RUN_TARGET_PREFIX) ? target.slice(RUN_TARGET_PREFIX.length) : "";
  const [isNonStepLeaf, isNew] = [row.uint8() === 1, row.uint8() === 1];
  return { recordId, parentId, kind, isLog, runId, opensRun, targetRunId, targetResponseId, isNonStepLeaf, isNew };
}

/**
 * Records that arrived at or after `newSince` (epoch milliseconds) are marked as new. Of the non-step leaves under one
 * span, only the first `leaves` are loaded.
 */
export async function loadTraceIndex(
  database: Database,
  traceId: string,
  { newSince, leaves }: { newSince: number; leaves: number },
): Promise<TraceIndex> {
  const [totals] = await database.rows<Pick<TraceIndex, "ownRecords" | "lastArrival">>(TOTALS, { traceId });
  const keys = { runIdKey: RUNLIGHT.runId, responseIdKey: GEN_AI.responseId };
  const parameters = { traceId, newSince: Math.floor(newSince), leaves, limit: MAX_INDEX_ENTRIES + 1, ...keys };
  const entries: IndexEntry[] = [];
  for await (const batch of database.binaryRows(ENTRIES, parameters, readEntry)) {
    for (const entry of batch) entries.push(entry);
  }
  const truncated = entries.length > MAX_INDEX_ENTRIES && !entries.pop()?.isNonStepLeaf;
  return { entries, truncated, ownRecords: totals?.ownRecords ?? 0, lastArrival: totals?.lastArrival ?? 0 };
}
