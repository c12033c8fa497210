import { MAX_RUN_ID } from "../contract/attributes.ts";
import type { Database } from "./database.ts";
import { inParameterSizedGroups } from "./records.ts";
import { WENT_QUIET } from "./runs.ts";
import { PENDING_TRACE } from "./views.ts";

/**
 * A check, feedback or score can name its run instead of sitting in its trace, and can arrive before the run does.
 * It waits under one reserved trace id until the run is found, and then moves to the run's trace.
 */
export interface LinkTarget {
  target: string;
  traceId: string;
  /** See `WENT_QUIET`. */
  closed: boolean;
  /** How many records of its own the trace had when it was last analysed. */
  records: number;
}

export const MAX_PENDING_DAYS = 7;

export const targetName = (target: { runId: string } | { responseId: string }): string =>
  "runId" in target ? `run:${target.runId.slice(0, MAX_RUN_ID)}` : `response:${target.responseId.slice(0, 500)}`;

const WAITING = `trace_id = '${PENDING_TRACE}' AND received_at > now() - INTERVAL ${MAX_PENDING_DAYS} DAY`;

const STATE = `${WENT_QUIET} AS closed, max(trace_records) AS records`;

export interface PendingLink {
  recordId: string;
  target: string;
}

/** The waiting records whose run has turned up, each with that run's trace. */
export async function resolvePendingLinks(database: Database): Promise<(PendingLink & LinkTarget)[]> {
  const waiting = await database.rows<PendingLink>(
    `SELECT record_id AS recordId, target FROM stored_records FINAL WHERE ${WAITING} ORDER BY received_at DESC LIMIT 100000`,
  );
  const found = new Map<string, LinkTarget>();
  for (const targets of inParameterSizedGroups([...new Set(waiting.map((record) => record.target))], String)) {
    for (const adoption of await lookUp(database, targets)) found.set(adoption.target, adoption);
  }
  return waiting.flatMap((record) => {
    const adoption = found.get(record.target);
    return adoption ? [{ ...record, ...adoption }] : [];
  });
}

async function lookUp(database: Database, targets: string[]): Promise<LinkTarget[]> {
  const ids = (prefix: string) => targets.filter((id) => id.startsWith(prefix)).map((id) => id.slice(prefix.length));
  const found = async (wanted: string[], sql: string) =>
    wanted.length ? database.rows<LinkTarget>(sql, { wanted }) : [];
  const byRun = await found(
    ids("run:"),
    `SELECT concat('run:', run_id) AS target, argMax(trace_id, started_at) AS traceId, ${STATE}
     FROM stored_runs FINAL
     WHERE run_id IN {wanted:Array(String)}
     GROUP BY run_id`,
  );
  const byResponse = await found(
    ids("response:"),
    `SELECT concat('response:', arrayJoin(arrayIntersect(step.response_id, {wanted:Array(String)}))) AS target,
       argMin(trace_id, started_at) AS traceId, ${STATE}
     FROM stored_runs FINAL
     WHERE hasAny(step.response_id, {wanted:Array(String)})
     GROUP BY target`,
  );
  return [...byRun, ...byResponse];
}

const rewrite = (replacements: string): string => `
  INSERT INTO stored_records
  SELECT * REPLACE (${replacements})
  FROM (SELECT * FROM stored_records FINAL WHERE ${WAITING} AND record_id IN {recordIds:Array(String)})`;

/** Files copies under their runs' traces. The originals wait on until `removePending`, so a crash loses nothing. */
export function copyToTraces(database: Database, adoptions: (PendingLink & LinkTarget)[]): Promise<void> {
  return database.command(
    rewrite("{traceIds:Array(String)}[indexOf({recordIds:Array(String)}, record_id)] AS trace_id"),
    {
      recordIds: adoptions.map((adoption) => adoption.recordId),
      traceIds: adoptions.map((adoption) => adoption.traceId),
    },
  );
}

export function removePending(database: Database, adoptions: PendingLink[]): Promise<void> {
  return database.command(rewrite("version + 1 AS version, 1 AS is_deleted"), {
    recordIds: adoptions.map((adoption) => adoption.recordId),
  });
}
