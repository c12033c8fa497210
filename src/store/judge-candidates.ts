/** Chooses the runs that the judge reads next. Every collector gets the same answer. */

import { RUN_HOUR } from "../sql/expressions.ts";
import { runsWrittenSince } from "./changed-runs.ts";
import type { Database } from "./database.ts";

export interface Candidate {
  traceId: string;
  runId: string;
  agent: string;
  /** It failed, and no rule says why. */
  isUnexplained: boolean;
}

export interface Choice {
  /** Only runs that were analysed at or after this version. */
  version: number;
  /** A run must have received nothing for this long, so that its late spans and checks are in. */
  quietMs: number;
  /** The first causes that explain nothing. */
  unexplainedCauses: string[];
  /** The share of the other runs to choose. */
  sample: number;
  /** Patterns with `*`. */
  agents: string[];
  limit: number;
}

/** A failed run waits a day for the budget or the endpoint. A sampled one waits an hour, as newer ones do as well. */
export const MAX_WAIT_HOURS = { failure: 24, sample: 1 };
const MAX_ATTEMPTS = 3;
const REMEMBERED_DAYS = 40;

const likePattern = (pattern: string): string => pattern.replace(/[\\%_]/g, "\\$&").replaceAll("*", "%");

/**
 * Failed runs without a cause come first, and of each kind the newest. A sampled run that a late check turns into such
 * a failure is chosen once more, because it was not asked where it went wrong.
 */
export function judgeCandidates(database: Database, choice: Choice): Promise<Candidate[]> {
  return database.rows<Candidate>(
    `SELECT trace_id AS traceId, run_id AS runId, agent,
       toBool(failed AND has({unexplainedCauses:Array(String)}, first_cause)) AS isUnexplained
     FROM stored_runs FINAL
     WHERE ${RUN_HOUR} GLOBAL IN (SELECT DISTINCT ${RUN_HOUR} FROM ${runsWrittenSince("{version:UInt64}")})
       AND version >= {version:UInt64}
       AND (source = 'live' OR (source = 'import' AND task_id = ''))
       AND content = 'text' AND ending IN ('normal', 'error', 'limit')
       AND arrayExists(pattern -> toString(agent) LIKE pattern, {agents:Array(String)})
       AND received_at < now64(3) - toIntervalMillisecond({quietMs:UInt32})
       AND received_at > now() - toIntervalHour(if(isUnexplained, ${MAX_WAIT_HOURS.failure}, ${MAX_WAIT_HOURS.sample}))
       AND (isUnexplained OR cityHash64(trace_id, run_id) % 1000000 < {sample:Float64} * 1000000)
       AND (trace_id, run_id, if(isUnexplained, 'failure', 'sample')) GLOBAL NOT IN (
         SELECT trace_id, run_id, arrayJoin(if(purpose = 'failure', ['failure', 'sample'], ['sample'])) AS served
         FROM stored_judge_calls FINAL
         WHERE at > now() - INTERVAL ${REMEMBERED_DAYS} DAY AND purpose != 'try'
         GROUP BY trace_id, run_id, served
         HAVING countIf(outcome != 'failed') > 0 OR count() >= ${MAX_ATTEMPTS})
     ORDER BY isUnexplained DESC, received_at DESC, trace_id, run_id
     LIMIT {limit:UInt32}`,
    { ...choice, agents: choice.agents.map(likePattern) },
  );
}
