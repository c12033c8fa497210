import { z } from "zod";
import { CAUSE_KINDS, REASONS, type RuledOut, SYMPTOMS } from "../../../src/diagnosis/cause.ts";
import { timestamp } from "./common.ts";

const names = z.union([z.string(), z.array(z.string())]);
const between = z.tuple([timestamp, timestamp]).describe("The earliest and the latest time that fit the data.");
const runQuery = z.record(z.string(), names).describe("The parameters with which `GET /api/v1/runs` lists these runs.");
const figure = z.number().nullable();

export const scopeSchema = z
  .object({ agent: names, environment: names, service: names, source: names, where: names })
  .partial();

const causeSchema = z.object({
  kind: z.enum(CAUSE_KINDS),
  subject: z.string().describe("A release, a hash, a name, an address, an exception's type, or KEY=VALUE."),
});

export const candidateSchema = causeSchema.extend({ text: z.string(), query: runQuery.nullable() });

export const ruledOutSchema = candidateSchema.extend({
  reason: z.enum(Object.keys(REASONS) as RuledOut["reason"][]),
  explanation: z.string(),
  control: z
    .object({ runs: z.number(), affected: z.number() })
    .nullable()
    .describe("The runs that the reason speaks of, among those that the diagnosis read and without retries."),
});

export const differenceSchema = candidateSchema.extend({ share: z.number(), other_share: z.number() });

const share = {
  runs: z.number(),
  affected_runs: z.number(),
  users: figure.describe("The users of the affected runs. Null if none of those runs names one."),
  query: runQuery.nullable(),
};

const objective = z.object({
  objective: z.number(),
  achieved: figure.describe("The share of runs that met the objective during the incident."),
  burn_rate: figure.describe("The runs that missed it, divided by the number that it allows."),
  missed_runs: z.number(),
  query: runQuery,
});

export const incidentReportSchema = z
  .object({
    onset: timestamp,
    onset_between: between,
    recovery: timestamp.nullable().describe("Null while the incident lasts."),
    recovery_between: between.nullable(),
    gradual: z.boolean().describe("The incident grew over time, instead of starting at full strength."),
    agents: z.array(z.string()),
    symptom: z.enum(SYMPTOMS),
    other_symptoms: z.array(z.enum(SYMPTOMS)),
    cause: causeSchema.nullable().describe("Null if it is not known."),
    cause_text: z.string().nullable().describe("The cause as a short phrase, such as release 1.8.0."),
    cause_query: runQuery.nullable(),
    candidates: z.array(candidateSchema).describe("Without a cause: what the data can neither confirm nor tell apart."),
    ruled_out: z.array(ruledOutSchema),
    component: candidateSchema.nullable().describe("Where the errors or the extra time arose, even if it is no cause."),
    label: z.string().describe("The label that became more common, if one did."),
    error: z.string().describe("The class or type of the error under that label."),
    rate: figure.describe("The share of the exposed runs that were affected, without retries."),
    usual_rate: figure,
    factor: figure.describe("Latency, cost or volume, as a multiple of the usual."),
    impact: z.object({
      ...share,
      known_cost_usd: figure.describe("What the affected runs cost, as far as it is known."),
      calls_without_price: z.number(),
      runs_without_user: z.number(),
      agents: z.array(
        z.object({
          agent: z.string(),
          ...share,
          success: objective,
          latency: objective.extend({ limit_ms: z.number() }),
        }),
      ),
      customer_key: z.string().nullable().describe("The attribute that names a customer. Null if none was found."),
      customers: z.array(z.object({ customer: z.string(), ...share })).describe("The 20 with the most affected runs."),
      affected_customers: z.number(),
    }),
  })
  .meta({ id: "IncidentReport", description: "One incident, with its cause, what was ruled out and whom it hit." });

const periodFigures = z.object({
  from: timestamp,
  to: timestamp,
  runs: z.number(),
  failed_share: figure,
  p95_ms: figure,
  cost_per_run_usd: figure,
  query: runQuery,
});

export const incidentListSchema = z
  .object({
    from: timestamp,
    to: timestamp,
    incidents: z.array(incidentReportSchema).describe("From the worst."),
    complete: z.boolean().describe("False if the range has more agents or incidents than one diagnosis covers."),
    comparison: z
      .object({
        during: periodFigures,
        before: periodFigures,
        differences: z
          .array(differenceSchema)
          .describe("What the range's runs have much more often than those before."),
      })
      .describe("The time range beside the time before it."),
  })
  .meta({ id: "IncidentList", description: "The incidents in a time range, and what was different about it." });

export const incidentMarkersSchema = z
  .object({
    from: timestamp,
    to: timestamp,
    markers: z.array(incidentReportSchema.pick({ onset: true, recovery: true, symptom: true, cause_text: true })),
  })
  .meta({ id: "IncidentMarkers", description: "The times and causes of the incidents in a time range." });

export type IncidentMarkers = z.infer<typeof incidentMarkersSchema>;
export type IncidentReport = z.infer<typeof incidentReportSchema>;
export type IncidentList = z.infer<typeof incidentListSchema>;
