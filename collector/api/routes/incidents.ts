import { z } from "zod";
import { iso, parseRange, type Range } from "../../../src/input/time.ts";
import {
  describeIncident,
  diagnosisSettings,
  findIncidents,
  reportIncidents,
} from "../../../src/reports/incidents/incidents.ts";
import { comparePeriod } from "../../../src/reports/incidents/period-comparison.ts";
import { QueryContext } from "../../../src/reports/incidents/query-context.ts";
import { whereSchema } from "../../../src/runs/attribute-filter.ts";
import { runFilterSchema } from "../../../src/runs/run-filter.ts";
import { route } from "../route.ts";
import { incidentListSchema, incidentMarkersSchema } from "../schemas/incidents.ts";

const { agent, environment, service, to, zone } = runFilterSchema.shape;
const source = z.enum(["live", "trial", "replay", "import"]);

export const incidentScope = {
  agent,
  environment,
  service,
  source: z
    .union([source, z.array(source)])
    .optional()
    .describe("The default is production: live runs, and imported runs that name no task."),
  where: whereSchema,
  customer_key: z
    .string()
    .min(1)
    .optional()
    .describe("The attribute that names a customer. The default is one whose key says so, such as tenant.id."),
};

/** The future has no runs, and would look like a stop in traffic. */
export function pastRange(from: string, to: string, zone: string): Range {
  const now = Date.now();
  const range = parseRange(from, to, { now, zone });
  return { from: range.from, to: range.from < now ? Math.min(range.to, now) : range.to };
}

const incidentRequest = z.strictObject({
  from: z.string().default("24h").describe("The start, such as 2h, yesterday 14:30, ISO 8601 or epoch time."),
  to,
  zone,
  ...incidentScope,
});

export const incidentsRoute = route({
  method: "GET",
  path: "/api/v1/incidents",
  summary: "Lists the incidents in a time range with their causes, and what was different about that time.",
  permission: "read",
  input: incidentRequest,
  output: incidentListSchema,
  async handle({ from, to, zone, customer_key, ...scope }, { sql, config }) {
    const context = new QueryContext(sql, pastRange(from, to, zone), scope);
    const settings = diagnosisSettings(config.objectives);
    const diagnosis = await findIncidents(context, settings);
    const [incidents, comparison] = await Promise.all([
      reportIncidents(context, diagnosis, settings, customer_key),
      comparePeriod(context, diagnosis.dataset),
    ]);
    return {
      from: iso(context.window.from),
      to: iso(context.window.to),
      incidents,
      complete: diagnosis.isComplete,
      comparison,
    };
  },
});

export const incidentMarkersRoute = route({
  method: "GET",
  path: "/api/v1/incidents/markers",
  summary: "Lists only the times and causes of incidents, for marks on charts. The reply may be a minute old.",
  permission: "read",
  hidesContent: true,
  input: incidentRequest.omit({ customer_key: true }),
  output: incidentMarkersSchema,
  handle({ from, to, zone, ...scope }, { sql, config, markerCache, caller }) {
    const range = pastRange(from, to, zone);
    return markerCache.get(scope, range, caller.seesContent, async () => {
      const context = new QueryContext(sql, range, scope);
      const { incidents } = await findIncidents(context, diagnosisSettings(config.objectives));
      const markers = incidents.map((incident) => {
        const { onset, recovery, symptom, cause_text } = describeIncident(incident, {});
        return { onset, recovery, symptom, cause_text };
      });
      return { from: iso(range.from), to: iso(range.to), markers };
    });
  },
});
