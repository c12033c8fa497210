import { z } from "zod";
import { breakdown } from "../../../src/reports/breakdown/breakdown.ts";
import { breakdownCsv } from "../../../src/reports/breakdown/breakdown-csv.ts";
import { breakdownRequestSchema } from "../../../src/runs/breakdown-request.ts";
import { MAX_GROUPS } from "../../../src/runs/dimensions.ts";
import { route } from "../route.ts";
import { breakdownSchema } from "../schemas/breakdown.ts";
import { labelWarnings } from "../unknown-labels.ts";

export const breakdownRoute = route({
  method: "GET",
  path: "/api/v1/breakdown",
  summary: "Groups the runs that ended in a time range, and returns each group's figures.",
  permission: "read",
  input: breakdownRequestSchema.extend({
    format: z.enum(["csv"]).optional().describe("Adds `document`, which has every group."),
  }),
  output: breakdownSchema,
  async handle({ format, ...request }, { config, sql }) {
    const result = await breakdown(sql, format ? { ...request, limit: MAX_GROUPS } : request, Date.now());
    return {
      ...result,
      groups: result.groups.slice(0, request.limit),
      document: format && breakdownCsv(result),
      ...(await labelWarnings(request, config, sql)),
    };
  },
});
