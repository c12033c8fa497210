import { MAX_RUN_ID } from "../contract/attributes.ts";
import type { Database } from "./database.ts";
import { inParameterSizedGroups } from "./records.ts";
import { WENT_QUIET } from "./runs.ts";
import { PENDING_TRACE } from "./views.ts";

/**
 * An annotation (a check, a score or feedback) can name its run instead of being sent in the run's trace, and it can
 * arrive before the run. It is stored under one reserved trace id until the run is found, and is then linked: moved to
 * the run's trace.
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

const IS_PENDING = `trace_id = '${PENDING_TRACE}' AND received_at > now() - INTERVAL ${MAX_PENDING_DAYS} DAY`;

const STATE = `${WENT_QUIET} AS closed, max(trace_records) AS records`;

export interface PendingLink {
  recordId: string;
  target: string;
}

/** Returns the pending records whose run is now stored, each with that run's trace. */
export async function resolvePendingLinks(database: Database): Promise<(PendingLink & LinkTarget)[]> {
  const pending = await database.rows<PendingLink>(
    `SELECT record_id AS recordId, target FROM stored_records FINAL WHERE ${IS_PENDING} ORDER BY received_at DESC LIMIT 100000`,
  );
  const found = new Map<string, LinkTarget>();
  for (const targets of inParameterSizedGroups([...new Set(pending.map((record) => record.target))], String)) {
    for (const link of await lookUp(database, targets)) found.set(link.target, link);
  }
  return pending.flatMap((record) => {
    const link = found.get(record.target);
    return link ? [{ ...record, ...link }] : [];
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
  FROM (SELECT * FROM stored_records FINAL WHERE ${IS_PENDING} AND record_id IN {recordIds:Array(String)})`;

/** Copies the records into their runs' traces. The originals stay until `removePending`, so a crash loses nothing. */
export function copyToTraces(database: Database, links: (PendingLink & LinkTarget)[]): Promise<void> {
  return database.command(
    rewrite("{traceIds:Array(String)}[indexOf({recordIds:Array(String)}, record_id)] AS trace_id"),
    {
      recordIds: links.map((link) => link.recordId),
      traceIds: links.map((link) => link.traceId),
    },
  );
}

export function removePending(database: Database, links: PendingLink[]): Promise<void> {
  return database.command(rewrite("version + 1 AS version, 1 AS is_deleted"), {
    recordIds: links.map((link) => link.recordId),
  });
}
