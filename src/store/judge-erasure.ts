/** A run can be erased while the judge is reading it. What the judge then writes must go too. */
import { JUDGE_ATTRIBUTES } from "../judge/record.ts";
import { msSinceErasure } from "./changed-runs.ts";
import type { Database } from "./database.ts";
import { Eraser } from "./erasure.ts";
import { RUN_TARGET_PREFIX } from "./pending-links.ts";
import { inParameterSizedGroups } from "./records.ts";
import type { Storage } from "./storage.ts";
import { PENDING_TRACE } from "./views.ts";

const WINDOW_MINUTES = 60;

/** The ids among these that no stored run has, not even as the id of one of its parts. */
export async function missingRuns(database: Database, all: string[]): Promise<string[]> {
  let missing = all;
  // The first lookup uses an index, and almost always finds every run.
  for (const ids of ["[run_id]", "linked_run_ids"]) {
    const condition =
      ids === "[run_id]" ? "run_id IN {runIds:Array(String)}" : `hasAny(${ids}, {runIds:Array(String)})`;
    const found = new Set<string>();
    for (const runIds of inParameterSizedGroups(missing, String)) {
      const query = `SELECT arrayJoin(${ids}) AS id FROM stored_runs FINAL WHERE ${condition}`;
      for (const { id } of await database.rows<{ id: string }>(query, { runIds })) found.add(id);
    }
    missing = missing.filter((id) => !found.has(id));
  }
  return missing;
}

/** After a recent erasure, deletes the judge's recent records of runs that are gone, and their ids in its calls. */
export async function eraseOrphanedJudgements(storage: Storage): Promise<void> {
  const database = await storage.database();
  if ((await msSinceErasure(database)) > WINDOW_MINUTES * 60_000) return;
  const recent = await database.rows<{ id: string }>(
    `SELECT DISTINCT id FROM (
       SELECT run_id AS id FROM stored_judge_calls WHERE at > now() - INTERVAL ${WINDOW_MINUTES} MINUTE AND run_id != ''
       UNION ALL
       SELECT substring(target, ${RUN_TARGET_PREFIX.length + 1}) AS id
       FROM stored_records
       WHERE trace_id = '${PENDING_TRACE}' AND received_at > now() - INTERVAL ${WINDOW_MINUTES} MINUTE
         AND mapContains(attributes, '${JUDGE_ATTRIBUTES.label}'))`,
  );
  const runIds = await missingRuns(
    database,
    recent.map(({ id }) => id),
  );
  if (runIds.length === 0) return;
  await storage.onEveryNode(async (node, layout) => {
    const eraser = new Eraser(node, layout);
    await eraser.records([{ traceId: "", runIds, shared: true }], [], undefined);
    await eraser.judgeCalls("run_id", runIds);
  });
}
