/**
 * Finds the pairs of traces that may hold parts of one run, and stores a link in each of the two. A link only makes the
 * analysis load the traces together. `src/runs/joins.ts` then decides, so a needless link does no harm.
 */
import { MAX_CLOCK_SKEW_MS, MAX_PAUSE_DAYS } from "../runs/run-links.ts";
import { RUN_HOUR } from "../sql/expressions.ts";
import type { Hour } from "./changed-runs.ts";
import type { Database } from "./database.ts";
import { inGroups, type RecordSummary } from "./records.ts";

export interface TracePair {
  /** The trace of the run that seeks, and of the run that has a key which it seeks. */
  seeker: string;
  found: string;
}

/** The runs that count as new: those with this version or a higher one, or those that started in these hours. */
export type NewRuns = { version: number } | { hours: Hour[] };

/** A link is a row of `stored_records`, so that it is loaded, expired and erased with its trace at no further cost. */
const LINK_PREFIX = "link:";

export const linkedTraceOf = ({ attached, recordId }: RecordSummary): string | undefined =>
  attached && recordId.startsWith(LINK_PREFIX) ? recordId.slice(LINK_PREFIX.length) : undefined;

export async function saveLinks(database: Database, all: TracePair[]): Promise<void> {
  for (const pairs of inGroups(all)) {
    await database.command(
      `INSERT INTO stored_records (trace_id, record_id, received_at, signal, target, observation)
       SELECT pair.1, concat('${LINK_PREFIX}', pair.2), now64(3), 'link', 'link', '{}'
       FROM (
         SELECT arrayJoin(arrayConcat(arrayZip(seekers, found), arrayZip(found, seekers))) AS pair
         FROM (SELECT {seekers:Array(String)} AS seekers, {found:Array(String)} AS found))`,
      { seekers: pairs.map(({ seeker }) => seeker), found: pairs.map(({ found }) => found) },
    );
  }
}

const PAUSE = `INTERVAL ${MAX_PAUSE_DAYS} DAY`;
const SKEW = `INTERVAL ${MAX_CLOCK_SKEW_MS / 1000} SECOND`;
/** The first start and the last end of the new runs that a query looks from. */
const [FROM, TO] = ["toDateTime({from:UInt32}, 'UTC')", "toDateTime({to:UInt32}, 'UTC')"];

/** One kind of link. All but `pairs` are conditions on `stored_runs`. */
interface LinkKind {
  seekers: string;
  candidates: string;
  /** The candidates that can match the new seekers, and the seekers that can match the new candidates. */
  candidatesNear: string;
  seekersNear: string;
  pairs(seekers: string, candidates: string): string;
}

/** Selects from the current rows that meet a condition. Under FINAL, only the sort key keeps it from reading far more. */
const current = (columns: string, condition: string): string => `
  SELECT ${columns} FROM stored_runs FINAL
  WHERE (${RUN_HOUR}, trace_id) GLOBAL IN (SELECT ${RUN_HOUR}, trace_id FROM stored_runs WHERE ${condition})
    AND ${condition}`;

const soughtKeys = (seekers: string): string =>
  current("trace_id, run_id, started_at, ended_at, seeks, arrayJoin(sought_keys) AS key", seekers);

/** These repeat `runKey` and `conversationKey`. */
const RESUMING_KEYS = `arrayConcat(carried_keys, [
  concat('run:', run_id), concat('conversation:', service, '\\n', agent, '\\n', conversation_id)])`;

/** Runs that began before the pause can come first, so several are taken for each key. */
const RESUMPTIONS: LinkKind = {
  seekers: "seeks IN ('resumption', 'missing_part')",
  candidates: "seeks != 'caller'",
  candidatesNear: `started_at BETWEEN ${FROM} AND ${TO} + ${PAUSE}`,
  seekersNear: `ended_at >= ${FROM} - ${PAUSE}`,
  pairs: (seekers, candidates) => `
    SELECT seeker.trace_id AS seeker_trace, candidate.trace_id AS found_trace, seeker.key AS shared_key
    FROM (${current(`trace_id, started_at, arrayJoin(${RESUMING_KEYS}) AS key`, candidates)}) AS candidate
    INNER JOIN (${soughtKeys(seekers)}) AS seeker ON candidate.key = seeker.key
    WHERE candidate.trace_id != seeker.trace_id AND candidate.started_at >= seeker.started_at
      AND candidate.started_at <= if(seeker.seeks = 'resumption', seeker.ended_at + ${PAUSE}, seeker.ended_at)
    ORDER BY candidate.started_at
    LIMIT 4 BY seeker.trace_id, seeker.run_id, seeker.key`,
};

/** The key and the start of each call that no gateway has reported yet. */
const OWN_CALLS = `arrayMap(
  call -> (concat('response:', call.1), call.2),
  arrayFilter(call -> call.1 != '' AND call.3 = '', arrayZip(step.response_id, step.started_at, step.gateway)))`;

/** A gateway without callers can have millions of seekers, so they are narrowed to the hours of the new runs' steps. */
const CALLERS: LinkKind = {
  seekers: "seeks = 'caller'",
  candidates: "seeks != 'caller'",
  candidatesNear: `ended_at >= ${FROM} - ${SKEW} AND started_at <= ${TO} + ${SKEW}`,
  seekersNear: `${RUN_HOUR} IN {stepHours:Array(UInt32)}`,
  pairs: (seekers, candidates) => `
    SELECT seeker.trace_id AS seeker_trace, candidate.trace_id AS found_trace, seeker.key AS shared_key
    FROM (
      SELECT trace_id, own_call.1 AS key, own_call.2 AS called_at
      FROM (${current(`trace_id, arrayJoin(${OWN_CALLS}) AS own_call`, candidates)})
    ) AS candidate
    INNER JOIN (${soughtKeys(seekers)}) AS seeker ON candidate.key = seeker.key
    WHERE candidate.trace_id != seeker.trace_id
      AND candidate.called_at BETWEEN seeker.started_at - ${SKEW} AND seeker.started_at + ${SKEW}
    ORDER BY abs(dateDiff('millisecond', candidate.called_at, seeker.started_at))
    LIMIT 1 BY seeker.trace_id, seeker.run_id`,
};

/** When the runs that meet a condition took place, in epoch seconds. It is undefined if there are none. */
async function timesOf(database: Database, condition: string, runs: NewRuns) {
  const [times] = await database.rows<{ rows: number; from: number; to: number; stepHours: Hour[] }>(
    `SELECT count() AS rows, toUInt32(min(started_at)) AS "from", toUInt32(max(ended_at)) + 1 AS "to",
       groupUniqArrayArray(arrayMap(at -> toUInt32(toStartOfHour(at)), arrayConcat(
         arrayMap(at -> at - ${SKEW}, step.started_at), arrayMap(at -> at + ${SKEW}, step.started_at)))) AS stepHours
     FROM stored_runs
     WHERE is_deleted = 0 AND ${condition}`,
    runs,
  );
  return times?.rows ? times : undefined;
}

interface PairRow {
  seeker_trace: string;
  found_trace: string;
  shared_key: string;
}

/** The keys that any number of later runs can have, each with the indexed column that holds its last part. */
const REPEATING_KEYS = [
  { prefix: "run:", column: "run_id", pattern: /^run:/ },
  { prefix: "conversation:", column: "conversation_id", pattern: /^[^\n]*\n[^\n]*\n/ },
];
const SEEKERS_PER_QUERY = 200;

/**
 * Replaces the pairs that a repeating key gave with those of the first runs that have the key, new or not. A pause that
 * nobody resumed would otherwise be linked with every later turn, and each turn would have all of them analysed again.
 */
async function withFirstCandidates(database: Database, rows: PairRow[]): Promise<PairRow[]> {
  let result = rows;
  for (const { prefix, column, pattern } of REPEATING_KEYS) {
    const repeats = ({ shared_key }: PairRow) => shared_key.startsWith(prefix);
    const bySeeker = new Map(rows.filter(repeats).map((row) => [row.seeker_trace + row.shared_key, row]));
    result = result.filter((row) => !repeats(row));
    for (const group of inGroups([...bySeeker.values()], SEEKERS_PER_QUERY)) {
      const query = RESUMPTIONS.pairs(
        `${RESUMPTIONS.seekers} AND trace_id IN {traceIds:Array(String)}`,
        `${RESUMPTIONS.candidates} AND ${column} IN {ids:Array(String)}`,
      );
      const traceIds = group.map(({ seeker_trace }) => seeker_trace);
      const ids = group.map(({ shared_key }) => shared_key.replace(pattern, ""));
      result = result.concat((await database.rows<PairRow>(query, { traceIds, ids })).filter(repeats));
    }
  }
  return result;
}

/** Returns the pairs in which at least one run is new. Where no run seeks another, it costs one lookup in an index. */
export async function findTracePairs(database: Database, runs: NewRuns): Promise<TracePair[]> {
  const isNew = "version" in runs ? "version >= {version:UInt64}" : `${RUN_HOUR} IN {hours:Array(UInt32)}`;
  const exists = async (condition: string) =>
    (await database.rows(`SELECT 1 FROM stored_runs WHERE ${condition} LIMIT 1`)).length > 0;
  if (!(await exists("seeks != ''"))) return [];

  const pairs = new Map<string, TracePair>();
  for (const { seekers, candidates, ...kind } of [RESUMPTIONS, CALLERS]) {
    if (!(await exists(seekers))) continue;
    const [newSeekers, newCandidates] = [`${seekers} AND ${isNew}`, `${candidates} AND ${isNew}`];
    const searches = [
      { origin: newSeekers, query: kind.pairs(newSeekers, `${candidates} AND ${kind.candidatesNear}`) },
      { origin: newCandidates, query: kind.pairs(`${seekers} AND ${kind.seekersNear}`, newCandidates) },
    ];
    for (const { origin, query } of searches) {
      const times = await timesOf(database, origin, runs);
      if (!times) continue;
      const all = await database.rows<PairRow>(query, { ...runs, ...times });
      const rows = origin === newCandidates ? await withFirstCandidates(database, all) : all;
      for (const { seeker_trace: seeker, found_trace: found } of rows) pairs.set(seeker + found, { seeker, found });
    }
  }
  return [...pairs.values()];
}

/** For each stored run of these traces that has parts in others, the ids of all its traces. */
export async function storedJoins(database: Database, all: string[]): Promise<string[][]> {
  const joins: string[][] = [];
  for (const traceIds of inGroups(all)) {
    const rows = await database.rows<{ ids: string[] }>(
      current(
        "arrayPushFront(linked_trace_ids, trace_id) AS ids",
        "trace_id IN {traceIds:Array(String)} AND notEmpty(linked_trace_ids)",
      ),
      { traceIds },
    );
    for (const { ids } of rows) joins.push(ids);
  }
  return joins;
}
