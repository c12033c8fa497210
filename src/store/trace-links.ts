/**
 * Finds the pairs of traces that may hold parts of one run, and stores a link in each of the two. A link only makes the
 * analysis load the traces together. `src/runs/joins.ts` then decides, so a needless link does no harm.
 */
import { MAX_CLOCK_SKEW_MS, MAX_PAUSE_DAYS } from "../runs/run-links.ts";
import { GIVEN_HOURS, type Hour, RUN_HOUR } from "./changed-runs.ts";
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

/** The current rows that meet a condition. Under FINAL, only the sort key keeps a query from reading far more. */
const current = (condition: string): string => `
  SELECT * FROM stored_runs FINAL
  WHERE (${RUN_HOUR}, trace_id) GLOBAL IN (SELECT ${RUN_HOUR}, trace_id FROM stored_runs WHERE ${condition})
    AND ${condition}`;

/** An aggregate of the times of the rows that meet a condition. It is in 1970 if there are none. */
const timeOf = (aggregate: string, condition: string): string =>
  `assumeNotNull((SELECT ${aggregate} FROM stored_runs WHERE ${condition}))`;

const PAUSE = `INTERVAL ${MAX_PAUSE_DAYS} DAY`;
const SKEW = `INTERVAL ${MAX_CLOCK_SKEW_MS / 1000} SECOND`;

/** One kind of link. `seekers` and `candidates` are conditions on `stored_runs`. */
interface LinkKind {
  seekers: string;
  /** The candidates that can match some seekers, and the seekers that can match some candidates. */
  candidatesNear(seekers: string): string;
  seekersNear(candidates: string): string;
  pairs(seekers: string, candidates: string): string;
}

const soughtKeys = (seekers: string): string => `
  SELECT trace_id, run_id, started_at, ended_at, seeks, arrayJoin(sought_keys) AS key FROM (${current(seekers)})`;

/** The keys repeat `runKey` and `conversationKey`. Runs that began before the pause can come first, so several are taken. */
const RESUMPTIONS: LinkKind = {
  seekers: "seeks IN ('resumption', 'missing_part')",
  candidatesNear: (seekers) =>
    `started_at BETWEEN ${timeOf("min(started_at)", seekers)} AND ${timeOf("max(ended_at)", seekers)} + ${PAUSE}`,
  seekersNear: (candidates) => `ended_at + ${PAUSE} >= ${timeOf("min(started_at)", candidates)}`,
  pairs: (seekers, candidates) => `
    SELECT seeker.trace_id AS seeker_trace, candidate.trace_id AS found_trace
    FROM (
      SELECT trace_id, started_at, arrayJoin(arrayConcat(carried_keys, [
        concat('run:', run_id), concat('conversation:', service, '\\n', agent, '\\n', conversation_id)])) AS key
      FROM (${current(candidates)})
    ) AS candidate
    INNER JOIN (${soughtKeys(seekers)}) AS seeker ON candidate.key = seeker.key
    WHERE candidate.trace_id != seeker.trace_id AND candidate.started_at >= seeker.started_at
      AND candidate.started_at <= if(seeker.seeks = 'resumption', seeker.ended_at + ${PAUSE}, seeker.ended_at)
    ORDER BY candidate.started_at
    LIMIT 4 BY seeker.trace_id, seeker.run_id, seeker.key`,
};

/** A gateway without callers can have millions of seekers, so they are narrowed to the hours of the candidates' calls. */
const CALLERS: LinkKind = {
  seekers: "seeks = 'caller'",
  candidatesNear: (seekers) => `seeks != 'caller'
    AND ended_at + ${SKEW} >= ${timeOf("min(started_at)", seekers)}
    AND started_at <= ${timeOf("max(started_at)", seekers)} + ${SKEW}`,
  seekersNear: (candidates) => `${RUN_HOUR} GLOBAL IN (
    SELECT DISTINCT toStartOfHour(arrayJoin([called_at - ${SKEW}, called_at + ${SKEW}]))
    FROM stored_runs ARRAY JOIN step.started_at AS called_at
    WHERE seeks != 'caller' AND ${candidates})`,
  pairs: (seekers, candidates) => `
    SELECT seeker.trace_id AS seeker_trace, candidate.trace_id AS found_trace
    FROM (
      SELECT trace_id, called_at, concat('response:', response_id) AS key
      FROM (${current(`seeks != 'caller' AND ${candidates}`)})
      ARRAY JOIN \`step.response_id\` AS response_id, \`step.started_at\` AS called_at, \`step.gateway\` AS gateway
      WHERE response_id != '' AND gateway = ''
    ) AS candidate
    INNER JOIN (${soughtKeys(seekers)}) AS seeker ON candidate.key = seeker.key
    WHERE candidate.trace_id != seeker.trace_id
      AND candidate.called_at BETWEEN seeker.started_at - ${SKEW} AND seeker.started_at + ${SKEW}
    ORDER BY abs(dateDiff('millisecond', candidate.called_at, seeker.started_at))
    LIMIT 1 BY seeker.trace_id, seeker.run_id`,
};

/** Returns the pairs in which at least one run is new. Where no run seeks another, it costs one lookup in an index. */
export async function findTracePairs(database: Database, runs: NewRuns): Promise<TracePair[]> {
  const isNew = "version" in runs ? "version >= {version:UInt64}" : `${RUN_HOUR} GLOBAL IN ${GIVEN_HOURS}`;
  const exists = async (condition: string) =>
    (await database.rows(`SELECT 1 FROM stored_runs WHERE ${condition} LIMIT 1`, runs)).length > 0;
  if (!(await exists("seeks != ''"))) return [];

  const pairs = new Map<string, TracePair>();
  for (const kind of [RESUMPTIONS, CALLERS]) {
    if (!(await exists(kind.seekers))) continue;
    const newSeekers = `${kind.seekers} AND ${isNew}`;
    const queries = [kind.pairs(`${kind.seekers} AND ${kind.seekersNear(isNew)}`, isNew)];
    if (await exists(newSeekers)) queries.push(kind.pairs(newSeekers, kind.candidatesNear(newSeekers)));
    for (const query of queries) {
      const rows = await database.rows<{ seeker_trace: string; found_trace: string }>(query, runs);
      for (const { seeker_trace: seeker, found_trace: found } of rows) pairs.set(seeker + found, { seeker, found });
    }
  }
  return [...pairs.values()];
}
