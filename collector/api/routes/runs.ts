import { z } from "zod";
import { describeRun } from "../../../src/reports/run-detail.ts";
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

export const runRoute = route({
  method: "GET",
  path: "/api/v1/runs/:id",
  summary: "Returns one run with its steps, their content and its findings.",
  permission: "read",
  hidesContent: true,
  input: z.object({ id: z.string().trim() }),
  output: runDetailSchema,
  handle: ({ id }, { sql, pipeline, caller }) =>
    describeRun(sql, id, (traceId, runId) => pipeline.dispatcher.worker.loadRun(traceId, runId), caller.seesContent),
});
