import { z } from "zod";
import { dashboards } from "../../../dashboards/dashboards.ts";
import type { QueryReply } from "../../../dashboards/definition.ts";
import { bind } from "../../../dashboards/sql/bind.ts";
import { ApiError } from "../../http/api-error.ts";
import { route } from "../route.ts";
import { dashboardListSchema, dashboardQuerySchema, dashboardResultSchema } from "../schemas/dashboards.ts";

export const dashboardsRoute = route({
  method: "GET",
  path: "/api/v1/dashboards",
  summary: "Returns the definition of every dashboard.",
  permission: "read",
  input: z.object({}),
  output: dashboardListSchema,
  handle: async (_, { config }) => ({ dashboards: dashboards(config) }),
});

export const dashboardQueryRoute = route({
  method: "POST",
  path: "/api/v1/dashboards/:dashboard/:part/:id",
  summary: "Runs the query of one of a dashboard's panels, variables or annotations.",
  permission: "read",
  audit: false,
  input: z
    .object({
      dashboard: z.string(),
      part: z.enum(["panels", "variables", "annotations"]),
      id: z.string(),
      ...dashboardQuerySchema.shape,
    })
    .refine(({ from, to }) => from < to, { path: ["to"], message: "must be later than from" }),
  output: dashboardResultSchema,
  async handle({ dashboard, part, id, ...request }, { config, sql }): Promise<QueryReply> {
    const { sections, variables, annotations } = find(dashboards(config), dashboard, "dashboards");
    const parts = { panels: sections.flatMap((section) => section.panels), variables, annotations };
    for (const name of Object.keys(request.filters)) find(variables, name, "filters", 400);
    const query = bind(find<{ id: string; sql: string }>(parts[part], id, part).sql, request, variables);
    const result = await sql(query.sql, query.params);
    const rows = result.rows.slice(0, query.limit);
    return { ...result, ...query, rows, truncated: result.truncated || rows.length < result.rows.length };
  },
});

function find<Item extends { id: string }>(items: Item[], id: string, kind: string, status: 400 | 404 = 404): Item {
  const item = items.find((each) => each.id === id);
  if (item) return item;
  throw new ApiError(status, `"${id}" is not among the ${kind}: ${items.map((each) => each.id).join(", ")}`);
}
