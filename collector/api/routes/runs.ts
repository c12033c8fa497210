import { z } from "zod";
import { describeRun, RunLookupError } from "../../../src/reports/run-detail.ts";
import { listRuns } from "../../../src/reports/run-list.ts";
import {
  coverageWarnings,
  type SearchCoverage,
  type SearchResult,
  searchRuns,
} from "../../../src/reports/text-search.ts";
import { runFilterSchema } from "../../../src/runs/run-filter.ts";
import { route } from "../route.ts";
import { runDetailSchema, runListSchema } from "../schemas/runs.ts";
import { labelWarnings } from "../unknown-labels.ts";

type ListReply = Omit<SearchResult, "coverage"> & {
  estimated_total?: number;
  coverage?: SearchCoverage;
  warnings?: string[];
};

export const runsRoute = route({
  method: "GET",
  path: "/api/v1/runs",
  summary: "Lists runs. A filter that is given several times matches any of its values.",
  permission: "read",
  input: runFilterSchema,
  output: runListSchema,
  reportsProgress: true,
  async handle({ text, ...filter }, { config, sql, onProgress }): Promise<ListReply> {
    const list: ListReply =
      text === undefined
        ? await listRuns(sql, filter, Date.now())
        : await searchRuns(sql, { ...filter, text }, Date.now(), onProgress);
    const { warnings = [] } = await labelWarnings(filter, config, sql);
    if (list.coverage) warnings.push(...coverageWarnings(list.coverage, list.total));
    return warnings.length > 0 ? { ...list, warnings } : list;
  },
});

/** How old the analysis of an open run may be when it is shown. */
const FRESH_MS = 5000;

export const runRoute = route({
  method: "GET",
  path: "/api/v1/runs/:id",
  summary: "Returns one run with its steps, their content and its findings.",
  permission: "read",
  hidesContent: true,
  input: z.object({ id: z.string().trim() }),
  output: runDetailSchema,
  async handle({ id }, { sql, pipeline, caller }) {
    const describe = () => describeRun(sql, id, pipeline.dispatcher.worker.loadRun, caller.seesContent);
    // A busy collector defers open runs, so one is analysed when someone looks at it.
    const detail = await describe().catch(async (error) => {
      const isDeferred = error instanceof RunLookupError && pipeline.isScheduled(id);
      if (isDeferred && (await pipeline.onDemand.refresh(id, id))) return describe();
      throw error;
    });
    const { ending, analysed_at, trace_id, run_id } = detail.run;
    const isStale = ending === "open" && Date.now() - Date.parse(analysed_at) > FRESH_MS;
    return isStale && (await pipeline.onDemand.refresh(trace_id, run_id)) ? describe() : detail;
  },
});
