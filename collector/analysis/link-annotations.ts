import type { Database } from "../../src/store/database.ts";
import { copyToTraces, removePending, resolvePendingLinks } from "../../src/store/pending-links.ts";
import { inGroups } from "../../src/store/records.ts";
import type { Job } from "./analysis.ts";

/**
 * Copies each pending annotation (a check, a score or feedback) into the trace of the run that it names, and has that
 * trace analysed again. The pending record is removed last, so a crash at any point loses nothing.
 */
export async function linkAnnotations(database: Database, analyse: (jobs: Job[]) => Promise<unknown>): Promise<void> {
  for (const links of inGroups(await resolvePendingLinks(database))) {
    await copyToTraces(database, links);
    const jobs = new Map<string, Job>();
    for (const { traceId, closed, records } of links)
      jobs.set(traceId, { traceId, close: closed, minRecords: records });
    await analyse([...jobs.values()]);
    await removePending(database, links);
  }
}
