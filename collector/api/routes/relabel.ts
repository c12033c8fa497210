import { z } from "zod";
import { parseRange } from "../../../src/input/time.ts";
import { tracesBetween } from "../../../src/store/runs.ts";
import { route } from "../route.ts";

export interface RelabelPage {
  relabelled: number;
  /** Runs left as they were, because some of their content or spans have expired. */
  expired: number;
  /** Runs left as they were, because their analysis threw. */
  faulty: number;
  /** The `after` of the next request, or null when the range is done. */
  next: string | null;
}

const TRACES_PER_PAGE = 2000;

export const relabelRoute = route({
  method: "POST",
  path: "/api/v1/relabel",
  summary: "Runs today's readers, prices, policy and detectors over a page of the runs that began in a range",
  permission: "admin",
  input: z.strictObject({
    from: z.string(),
    to: z.string().default("now"),
    zone: z.string().default("UTC"),
    after: z.string().default("").describe("The reply's next, to go on"),
  }),
  async handle({ from, to, zone, after }, { storage, pipeline }): Promise<RelabelPage> {
    const range = parseRange(from, to, { now: Date.now(), zone });
    const traces = await tracesBetween(await storage.database(), { ...range, after, limit: TRACES_PER_PAGE });
    const jobs = traces.map(({ traceId, closed, records }) => ({ traceId, close: closed, minRecords: records }));
    const { traces: done, faults } = await pipeline.analyser.analyse(jobs, true);

    const threw = new Set(faults.map((fault) => fault.traceId));
    const page: RelabelPage = {
      relabelled: 0,
      expired: 0,
      faulty: 0,
      next: traces[TRACES_PER_PAGE - 1]?.traceId ?? null,
    };
    for (const { traceId, runs } of traces) {
      const replaced = done.get(traceId)?.runs ?? 0;
      page.relabelled += replaced;
      page[threw.has(traceId) ? "faulty" : "expired"] += Math.max(0, runs - replaced);
    }
    return page;
  },
});
