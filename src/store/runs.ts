import { textsOf } from "../search/run-texts.ts";
import { runsWrittenSince } from "./changed-runs.ts";
import type { Database } from "./database.ts";
import { type NamedColumns, writeBlock } from "./native/block.ts";
import { Rows } from "./native/rows.ts";
import { inParameterSizedGroups } from "./records.ts";
import { RowWriter } from "./row-binary/writer.ts";
import { RUN_FIELDS, type RunKey, type RunRow, TEXT_FIELDS, TOMBSTONE_FIELDS } from "./run-rows.ts";
import { StepColumns } from "./step-columns.ts";
import { PENDING_TRACE } from "./views.ts";

export type RowKey = Pick<RunKey, "runId" | "traceId" | "startedAt">;

/** Changes to `stored_runs` that are still to be written. */
export class RunChanges {
  readonly #runs = new Rows(RUN_FIELDS);
  readonly #steps = new StepColumns();
  readonly #texts = new Rows(TEXT_FIELDS);
  readonly #runColumns = [...this.#runs.columns, ...this.#steps.columns, ...this.#texts.columns];
  readonly #tombstones = new Rows(TOMBSTONE_FIELDS);
  readonly #block = new RowWriter();
  #counts = { runs: 0, tombstones: 0 };

  get bytes(): number {
    return this.#runColumns.reduce((sum, named) => sum + named[1].length, 0);
  }

  /** If this throws, the columns no longer agree, and the whole must be dropped. */
  add(row: RunRow): void {
    this.#runs.add(row);
    this.#steps.add(row.run.steps);
    this.#texts.add(textsOf(row.run));
    this.#counts.runs++;
  }

  remove(key: RunKey): void {
    this.#tombstones.add(key);
    this.#counts.tombstones++;
  }

  /** Tombstones go first: a reader may miss a moving run for a moment, but never counts it twice. */
  async save(database: Database): Promise<void> {
    const { runs, tombstones } = this.#counts;
    this.#counts = { runs: 0, tombstones: 0 };
    await this.#insert(database, tombstones, this.#tombstones.columns);
    await this.#insert(database, runs, this.#runColumns);
  }

  async #insert(database: Database, rows: number, columns: NamedColumns): Promise<void> {
    if (rows === 0) return;
    writeBlock(this.#block, rows, columns);
    await database.insert("stored_runs", { format: "Native", chunks: [this.#block.bytes()] });
    this.#block.clear();
  }
}

/**
 * The version for an analysis that is about to read. Whichever collector reads later sees at least as much, so one
 * clock for all of them puts their results in order.
 */
export async function nextVersion(database: Database): Promise<number> {
  const [row] = await database.rows<{ now: number }>("SELECT toUnixTimestamp64Micro(now64(6)) AS now");
  return Number(row?.now);
}

/** The open runs that have received nothing since `quietSince` (epoch milliseconds), by trace. With null, all. */
export function openRuns(
  database: Database,
  quietSince: number | null,
): Promise<{ traceId: string; runIds: string[] }[]> {
  const isQuiet = "ending = 'open' AND received_at <= fromUnixTimestamp64Milli({quietSince:Int64})";
  const key = "toStartOfHour(started_at), trace_id";
  // Under FINAL only the sort key keeps this from reading every row between the oldest candidate and the newest.
  return database.rows(
    `SELECT trace_id AS traceId, groupArray(run_id) AS runIds
     FROM stored_runs FINAL
     WHERE (${key}) GLOBAL IN (SELECT ${key} FROM stored_runs WHERE ${isQuiet}) AND ${isQuiet}
     GROUP BY trace_id`,
    { quietSince: Math.floor(quietSince ?? Date.UTC(2200)) },
  );
}

export const hasOpenRuns = async (database: Database): Promise<boolean> => (await openRuns(database, null)).length > 0;

/** The traces whose last analysis was in the last `withinMs`, and left no run open. */
export async function recentlyEndedTraces(database: Database, withinMs: number): Promise<string[]> {
  const rows = await database.rows<{ trace_id: string }>(
    `SELECT trace_id
     FROM ${runsWrittenSince("{since:UInt64}")} AND NOT is_deleted
     GROUP BY trace_id
     HAVING max(version) > maxIf(version, ending = 'open')`,
    { since: (await nextVersion(database)) - withinMs * 1000 },
  );
  return rows.map((row) => row.trace_id);
}

/** The ids of a trace's stored runs that have a model call with one of these response ids. */
export async function runsWithResponses(database: Database, traceId: string, all: string[]): Promise<string[]> {
  const runIds: string[] = [];
  for (const responseIds of inParameterSizedGroups(all, String)) {
    const rows = await database.rows<{ run_id: string }>(
      `SELECT run_id
       FROM stored_runs FINAL
       WHERE trace_id = {traceId:String} AND hasAny(step.response_id, {responseIds:Array(String)})`,
      { traceId, responseIds },
    );
    for (const row of rows) runIds.push(row.run_id);
  }
  return runIds;
}

/** Where the runs of these traces are stored now, by trace. */
export async function storedRowKeys(database: Database, traceIds: string[]): Promise<Map<string, RowKey[]>> {
  if (traceIds.length === 0) return new Map();
  const rows = await database.rows<{ traceId: string; runs: [string, number][] }>(
    `SELECT trace_id AS traceId, groupArray((toString(run_id), toUnixTimestamp64Micro(started_at) / 1000)) AS runs
     FROM stored_runs FINAL
     WHERE trace_id IN {traceIds:Array(String)}
     GROUP BY trace_id`,
    { traceIds },
  );
  return new Map(
    rows.map(({ traceId, runs }) => [traceId, runs.map(([runId, startedAt]) => ({ runId, traceId, startedAt }))]),
  );
}

/**
 * An aggregate over a trace's runs: true if one was closed for going quiet. Only its own new telemetry may reopen it.
 */
export const WENT_QUIET = "toBool(max(ending NOT IN ('open', 'waiting') AND NOT has_root))";

export interface AnalysedTrace {
  traceId: string;
  runs: number;
  records: number;
  /** See `WENT_QUIET`. */
  closed: boolean;
}

/**
 * A page of the traces with a run or a record that began in the range (epoch milliseconds), in the order of their ids.
 * A trace without a run may have one by today's readers.
 */
export async function tracesBetween(
  database: Database,
  page: { from: number; to: number; after: string; limit: number },
): Promise<AnalysedTrace[]> {
  const idsIn = (table: string) => `
    SELECT DISTINCT trace_id FROM ${table}
    WHERE started_at >= fromUnixTimestamp64Milli({from:Int64}) AND started_at <= fromUnixTimestamp64Milli({to:Int64})
      AND trace_id > {after:String} AND trace_id != '${PENDING_TRACE}'
    ORDER BY trace_id LIMIT {limit:UInt32}`;
  const ids = await database.rows<{ trace_id: string }>(
    `SELECT DISTINCT trace_id FROM ((${idsIn("stored_runs")}) UNION ALL (${idsIn("stored_records")}))
     ORDER BY trace_id LIMIT {limit:UInt32}`,
    page,
  );
  return describeTraces(
    database,
    ids.map((row) => row.trace_id),
  );
}

/** Returns what the last analysis stored for each of these traces. */
export async function describeTraces(database: Database, traceIds: string[]): Promise<AnalysedTrace[]> {
  const analysed = await database.rows<AnalysedTrace>(
    `SELECT trace_id AS traceId, count() AS runs, max(trace_records) AS records, ${WENT_QUIET} AS closed
     FROM stored_runs FINAL
     WHERE trace_id IN {traceIds:Array(String)}
     GROUP BY trace_id`,
    { traceIds },
  );
  const known = new Map(analysed.map((trace) => [trace.traceId, trace]));
  return traceIds.map((traceId) => known.get(traceId) ?? { traceId, runs: 0, records: 0, closed: false });
}
