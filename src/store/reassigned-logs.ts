/** Moves the log records that an earlier release stored under another trace than today's reader gives them. */
import { assignTraceId, REASSIGNED_EVENTS } from "../dialects/trace-assignment.ts";
import type { Database } from "./database.ts";
import { RECORD_SELECTION, readRecord } from "./record-rows.ts";
import { inGroups } from "./records.ts";
import { nextVersion, RunChanges, storedRowKeys } from "./runs.ts";

interface Move {
  recordId: string;
  from: string;
  to: string;
}

/** A session that reaches into the range is moved whole, unless it lasts longer than this. */
const MARGIN = "INTERVAL 1 DAY";
/** Each record has an id of 40 characters and two trace ids, and all travel in the URL. */
const MOVES_PER_QUERY = 1000;

async function findMoves(database: Database, range: { from: number; to: number }): Promise<Move[]> {
  // A record without a trace never had an observation. For any other, an empty one means that its content has expired.
  const batches = database.binaryRows(
    `SELECT record_id, ${RECORD_SELECTION}
     FROM stored_records FINAL
     WHERE signal = 'log' AND target = '' AND (trace_id = '' OR observation != '')
       AND started_at >= fromUnixTimestamp64Milli({from:Int64}) - ${MARGIN}
       AND started_at <= fromUnixTimestamp64Milli({to:Int64}) + ${MARGIN}
       AND arrayExists(start -> startsWith(name, start) OR startsWith(attributes['event.name'], start), {starts:Array(String)})`,
    { from: range.from, to: range.to, starts: REASSIGNED_EVENTS },
    (row): Move => {
      const [recordId, record] = [row.string(), readRecord(row)];
      return { recordId, from: record.traceId, to: assignTraceId(record) };
    },
  );
  const moves: Move[] = [];
  for await (const batch of batches) for (const move of batch) if (move.from !== move.to) moves.push(move);
  return moves;
}

const POSITION =
  "indexOf(arrayZip({froms:Array(String)}, {recordIds:Array(String)}), (stored.trace_id, stored.record_id))";

const rewrite = (replacements: string): string => `
  INSERT INTO stored_records
  SELECT * EXCEPT (position) REPLACE (${replacements})
  FROM (
    SELECT *, ${POSITION} AS position
    FROM stored_records AS stored FINAL
    WHERE trace_id IN {froms:Array(String)} AND record_id IN {recordIds:Array(String)} AND position > 0)`;

/**
 * Returns the traces that gained or lost records, which must be analysed again. The originals are deleted last, so a
 * call that is interrupted loses nothing and can be repeated. `range` is in epoch milliseconds.
 */
export async function reassignLogs(database: Database, range: { from: number; to: number }): Promise<string[]> {
  const moves = await findMoves(database, range);
  for (const group of inGroups(moves, MOVES_PER_QUERY)) {
    const froms = group.map(({ from }) => from);
    const parameters = { froms, recordIds: group.map(({ recordId }) => recordId), tos: group.map(({ to }) => to) };
    const unread = "0 AS reader, '' AS observed_kind, if(observation = '', '{}', observation) AS observation";
    await database.command(rewrite(`{tos:Array(String)}[position] AS trace_id, ${unread}`), parameters);
    await removeRuns(database, [...new Set(froms)]);
    await database.command(rewrite("version + 1 AS version, 1 AS is_deleted"), parameters);
  }
  return [...new Set(moves.flatMap(({ from, to }) => [from, to]))].filter(Boolean);
}

/** A trace that is left without records is never analysed again, so nothing else would remove its runs. */
async function removeRuns(database: Database, traceIds: string[]): Promise<void> {
  const version = await nextVersion(database);
  const changes = new RunChanges();
  for (const rows of (await storedRowKeys(database, traceIds)).values()) {
    for (const row of rows) changes.remove({ ...row, receivedAt: version / 1000, version });
  }
  await changes.save(database);
}
