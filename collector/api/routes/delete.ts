import { z } from "zod";
import { hashedUser } from "../../../src/audit/hashed-user.ts";
import { ReportError } from "../../../src/reports/report-error.ts";
import { Eraser, eraseRuns, findAffectedTraces, pendingOriginals } from "../../../src/store/erasure.ts";
import { isIdTakenOver, saveErasedUser } from "../../../src/store/erasure-log.ts";
import { inGroups } from "../../../src/store/records.ts";
import { eraseReviews } from "../../../src/store/reviews.ts";
import { route } from "../route.ts";
import { deleteResultSchema } from "../schemas/maintenance.ts";

export const deleteRoute = route({
  method: "POST",
  path: "/api/v1/delete",
  summary: "Deletes one run, or all of a user's runs, with their spans and logs.",
  permission: "admin",
  hidesContent: true,
  input: z
    .strictObject({
      user: z.string().min(1).optional(),
      run: z.string().min(1).optional(),
      dry_run: z.boolean().default(false),
      force: z.boolean().default(false).describe("Also erase a run that took over the id of an erased run."),
    })
    .refine(({ user, run }) => (user === undefined) !== (run === undefined), "give either user or run"),
  output: deleteResultSchema,
  async handle({ user, run = "", dry_run, force }, { pipeline, storage, markerCache }) {
    // What is still in the spool would otherwise arrive after the deletion.
    await pipeline.flush(false);
    const database = await storage.database();
    if (user === undefined && !force && (await isIdTakenOver(database, run))) {
      throw new ReportError(
        `run ${run} was already erased, and a later run of its trace now has that id. Nothing was deleted. To erase that run too, add --force (in the API, "force": true)`,
      );
    }
    const affected = await findAffectedTraces(database, user === undefined ? { run } : { user });
    const counts = {
      runs: affected.flatMap(({ runIds, isPart }) => (isPart ? [] : runIds)).length,
      traces: new Set(affected.map(({ traceId }) => traceId)).size,
    };
    if (dry_run) return counts;

    const shared = affected.filter(({ shared, traceId }) => shared && traceId !== "");
    const members: string[] = [];
    for (const { traceId, runIds } of new Set([...shared, ...affected.filter(({ linked }) => linked)])) {
      for (const record of await pipeline.dispatcher.worker.recordsOfRuns(traceId, runIds))
        members.push(record.traceId + record.recordId);
    }
    // The tombstones come before any deletion, so that no late record can find neither them nor its run.
    if (user !== undefined) await saveErasedUser(database, user);
    const erasable = affected.filter(({ shared, runIds, isPart }) => !isPart && (!shared || runIds.length > 0));
    for (const group of inGroups(erasable)) await pipeline.dispatcher.worker.leaveTombstones(group);

    await eraseReviews(storage, affected);
    const records = [...members, ...(await pendingOriginals(database, affected, members))];
    await storage.onEveryNode((node, layout) => new Eraser(node, layout).records(affected, records, user));
    // This also waits for any analysis that read the records before their deletion, and could bring a run back.
    await pipeline.dispatcher.analyse(shared.map(({ traceId, runIds }) => ({ traceId, change: { runIds } })));
    await eraseRuns(storage, affected).finally(() => markerCache.clear());
    // When the first turn of a session is erased, the next takes over the trace's id, whose row has just been deleted.
    const renamed = shared.filter(({ traceId, runIds }) => runIds.includes(traceId));
    await pipeline.dispatcher.analyse(renamed.map(({ traceId }) => ({ traceId, change: { runIds: [traceId] } })));
    await storage.onEveryNode((node, layout) => new Eraser(node, layout).alertEvents(user ?? run));
    return counts;
  },
  audit: {
    action: "delete",
    subject: ({ user, run, dry_run }, counts) => ({
      targets: [user === undefined ? run : hashedUser(user)],
      details: { by: user === undefined ? "run" : "user", dry_run: dry_run || undefined, ...counts },
    }),
  },
});
