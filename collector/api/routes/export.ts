import { z } from "zod";
import type { TelemetryRecord } from "../../../src/otlp/record.ts";
import { findRun } from "../../../src/reports/run-detail.ts";
import { type ExportedRun, requestsOf } from "../../../src/reports/run-export.ts";
import { loadRecords } from "../../../src/store/records.ts";
import { ApiError } from "../../http/api-error.ts";
import { route } from "../route.ts";
import { runExportSchema } from "../schemas/runs.ts";

export const exportRoute = route({
  method: "GET",
  path: "/api/v1/runs/:id/export",
  summary: "Exports the spans and logs of one run as OTLP JSON.",
  permission: "read",
  input: z.object({ id: z.string().trim() }),
  output: runExportSchema,
  async handle({ id }, { sql, storage, pipeline }): Promise<ExportedRun> {
    const { trace_id, run_id } = await findRun(sql, id);
    const members = await pipeline.dispatcher.worker.recordsOfRuns(trace_id, [run_id]);
    if (members.length === 0 || members.some(({ observation }) => observation === "")) {
      throw new ApiError(404, `the content of run ${run_id} has expired, so it cannot be exported or replayed`);
    }
    const records: TelemetryRecord[] = [];
    for await (const [, record] of loadRecords(await storage.database(), members)) records.push(record);
    return { run_id, requests: requestsOf(records) };
  },
  audit: { action: "export", subject: ({ id }, reply) => ({ targets: [reply?.run_id ?? id] }) },
});
