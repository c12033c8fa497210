import { z } from "zod";
import { parseRange } from "../../../src/input/time.ts";
import { reassignLogs } from "../../../src/store/reassigned-logs.ts";
import { tracesBetween } from "../../../src/store/runs.ts";
import { route } from "../route.ts";
import { type RelabelPage, relabelPageSchema } from "../schemas/maintenance.ts";

const TRACES_PER_PAGE = 2000;

export const relabelRoute = route({
  method: "POST",
  path: "/api/v1/relabel",
  summary: "Analyses stored runs again with the current prices, policy and detectors, one page at a time.",
  permission: "admin",
  hidesContent: true,
  input: z.strictObject({
    from: z.string(),
    to: z.string().default("now"),
    zone: z.string().default("UTC"),
    after: z.string().default("").describe("The value of `next` in the previous reply."),
  }),
  output: relabelPageSchema,
  async handle({ from, to, zone, after }, { storage, pipeline }): Promise<RelabelPage> {
    const range = parseRange(from, to, { now: Date.now(), zone });
    const database = await storage.database();
    if (after === "") {
      const changed = await reassignLogs(database, range);
      await pipeline.dispatcher.analyse(
        changed.map((traceId) => ({ traceId })),
        true,
      );
    }
    const traces = await tracesBetween(database, { ...range, after, limit: TRACES_PER_PAGE });
    const jobs = traces.map(({ traceId, closed, records }) => ({ traceId, close: closed, minRecords: records }));
    const { traces: done, faults } = await pipeline.dispatcher.analyse(jobs, true);
    await pipeline.traceLinker.link();

    const threw = new Set(faults.map((fault) => fault.traceId));
    const page: RelabelPage = {
      relabelled: 0,
      expired: 0,
      faulty: 0,
      next: traces[TRACES_PER_PAGE - 1]?.traceId ?? null,
    };
    for (const { traceId, runs } of traces) {
      // A stored run can also be gone because today's readers find no run there, and that one was not skipped.
      const { runs: replaced = 0, expired = runs } = done.get(traceId) ?? {};
      page.relabelled += replaced;
      if (threw.has(traceId)) page.faulty += Math.max(0, runs - replaced);
      else page.expired += Math.min(runs, expired);
    }
    return page;
  },
  audit: { action: "relabel", subject: ({ from, to }, page) => ({ details: { from, to, runs: page?.relabelled } }) },
});
