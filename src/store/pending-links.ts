import { MAX_RUN_ID } from "../contract/attributes.ts";
import { runsWrittenSince } from "./changed-runs.ts";
import type { Database } from "./database.ts";
import { inParameterSizedGroups } from "./records.ts";
import { WENT_QUIET } from "./runs.ts";
import { PENDING_TRACE } from "./views.ts";

/**
 * An annotation (a check, a score or feedback) can name its run instead of being sent in the run's trace, and it can
 * arrive before the run. It is stored under one reserved trace id until the run is found, and is then linked: moved to
 * the run's trace.
 */
export interface PendingLink {
  recordId: string;
  target: string;
}

interface LinkTarget {
  target: string;
  runId: string;
  traceId: string;
  /** See `WENT_QUIET`. */
  closed: boolean;
  /** How many records of its own the trace had when it was last analysed. */
  records: number;
}

export type ResolvedLink = PendingLink & LinkTarget;

/** Which pending annotations to look up. Infinity selects none. */
export interface LinkScope {
  /** Those that arrived at or after this time, in epoch milliseconds. */
  receivedSince: number;
  /** Those that name a run whose row has this version or a higher one. */
  runVersionSince: number;
}

export const MAX_PENDING_DAYS = 7;
export const RUN_TARGET_PREFIX = "run:";
/** Ids travel in a query parameter, so a page is no larger than that allows. */
const PAGE_SIZE = 2000;

export const targetName = (target: { runId: string } | { responseId: string }): string =>
  "runId" in target
    ? `${RUN_TARGET_PREFIX}${target.runId.slice(0, MAX_RUN_ID)}`
    : `response:${target.responseId.slice(0, 500)}`;

const IS_PENDING = `trace_id = '${PENDING_TRACE}' AND received_at > now() - INTERVAL ${MAX_PENDING_DAYS} DAY`;

const STATE = `${WENT_QUIET} AS closed, max(trace_records) AS records`;

const NEW_RUN_TARGETS = `
  SELECT arrayJoin(arrayConcat(
    arrayMap(id -> concat('response:', id), step.response_id),
    arrayMap(id -> concat('run:', id), arrayPushFront(linked_run_ids, run_id))))
  FROM ${runsWrittenSince("{runVersionSince:UInt64}")}`;

/** Yields, a page at a time, the pending records in the scope whose run is stored, each with that run's trace. */
export async function* resolvePendingLinks(database: Database, scope: LinkScope): AsyncGenerator<ResolvedLink[]> {
  const conditions: string[] = [];
  if (Number.isFinite(scope.receivedSince))
    conditions.push("received_at >= fromUnixTimestamp64Milli({receivedSince:Int64})");
  // Listing a busy collector's new runs is the costly part, and is needless while nothing is pending.
  if (Number.isFinite(scope.runVersionSince) && (await isAnyPending(database)))
    conditions.push(`target GLOBAL IN (${NEW_RUN_TARGETS})`);

  for (let after: string | undefined = ""; after !== undefined && conditions.length > 0; ) {
    const pending: PendingLink[] = await database.rows(
      `SELECT record_id AS recordId, target
       FROM stored_records FINAL
       WHERE ${IS_PENDING} AND record_id > {after:String} AND (${conditions.join(" OR ")})
       ORDER BY record_id
       LIMIT {limit:UInt32}`,
      { ...scope, after, limit: PAGE_SIZE },
    );
    const links = await resolve(database, pending);
    if (links.length > 0) yield links;
    after = pending[PAGE_SIZE - 1]?.recordId;
  }
}

async function isAnyPending(database: Database): Promise<boolean> {
  return (await database.rows(`SELECT 1 FROM stored_records FINAL WHERE ${IS_PENDING} LIMIT 1`)).length > 0;
}

async function resolve(database: Database, pending: PendingLink[]): Promise<ResolvedLink[]> {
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
    ids(RUN_TARGET_PREFIX),
    `SELECT concat('run:', run_id) AS target, run_id AS runId, argMax(trace_id, started_at) AS traceId, ${STATE}
     FROM stored_runs FINAL
     WHERE run_id IN {wanted:Array(String)}
     GROUP BY run_id`,
  );
  const stored = new Set(byRun.map(({ runId }) => runId));
  const byLinkedRun = await found(
    ids(RUN_TARGET_PREFIX).filter((id) => !stored.has(id)),
    `SELECT concat('run:', arrayJoin(arrayIntersect(linked_run_ids, {wanted:Array(String)}))) AS target,
       argMax(run_id, started_at) AS runId, argMax(trace_id, started_at) AS traceId, ${STATE}
     FROM stored_runs FINAL
     WHERE hasAny(linked_run_ids, {wanted:Array(String)})
     GROUP BY target`,
  );
  const byResponse = await found(
    ids("response:"),
    `SELECT concat('response:', arrayJoin(arrayIntersect(step.response_id, {wanted:Array(String)}))) AS target,
       argMin(run_id, started_at) AS runId, argMin(trace_id, started_at) AS traceId, ${STATE}
     FROM stored_runs FINAL
     WHERE hasAny(step.response_id, {wanted:Array(String)})
     GROUP BY target`,
  );
  return [...byLinkedRun, ...byRun, ...byResponse];
}

const rewrite = (replacements: string): string => `
  INSERT INTO stored_records
  SELECT * REPLACE (${replacements})
  FROM (SELECT * FROM stored_records FINAL WHERE ${IS_PENDING} AND record_id IN {recordIds:Array(String)})`;

/** Copies the records into their runs' traces. The originals stay until `removePending`, so a crash loses nothing. */
export function copyToTraces(database: Database, links: ResolvedLink[]): Promise<void> {
  return database.command(
    rewrite("{traceIds:Array(String)}[indexOf({recordIds:Array(String)}, record_id)] AS trace_id"),
    {
      recordIds: links.map((link) => link.recordId),
      traceIds: links.map((link) => link.traceId),
    },
  );
}

export async function removePending(database: Database, links: PendingLink[]): Promise<void> {
  if (links.length === 0) return;
  await database.command(rewrite("version + 1 AS version, 1 AS is_deleted"), {
    recordIds: links.map((link) => link.recordId),
  });
}
