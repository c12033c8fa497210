import { z } from "zod";
import { route } from "../route.ts";
import { type Condition, healthSchema } from "../schemas/health.ts";

/** If ClickHouse is slower than this, the reply has the results of the checks before. */
const MAX_WAIT_MS = 1000;

export const healthRoute = route({
  method: "GET",
  path: "/api/v1/health",
  summary: "Says whether this collector stores spans, and if not, why. It answers even while ClickHouse does not.",
  permission: "read",
  input: z.object({}),
  output: healthSchema,
  async handle(_, { health, healthChecks }) {
    await healthChecks.refresh(MAX_WAIT_MS);
    const conditions = health.conditions.map(
      (each): Condition => ({ ...each, since: new Date(each.since).toISOString() }),
    );
    return { conditions };
  },
});
