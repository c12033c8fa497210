import { z } from "zod";
import { BLAMES } from "../../../src/runs/finding.ts";
import { reportDocument, timestamp, writeBasis } from "./common.ts";
import { incidentReportSchema, scopeSchema } from "./incidents.ts";

const CHANGE_KINDS = ["release", "tools", "prompt", "model"] as const;
const runIds = z.array(z.string()).describe("The ids of some example runs.");
const between = z.tuple([timestamp, timestamp]).describe("The earliest and the latest time that fit the data.");

const changeSchema = z
  .object({
    agent: z.string(),
    kind: z.enum(CHANGE_KINDS),
    value: z.string(),
    previous: z.string(),
    first_seen: timestamp,
    last_seen: timestamp,
    bearing: z
      .enum(["only_this", "ended_with_it", "began_with_it", "healthy_too", "others_too", "unrelated"])
      .nullable()
      .describe("How the change relates to the incident, from the most suspect to the least. Null with no incident."),
    evidence: z.number().describe("How well it tells affected runs from others, as a log-likelihood ratio."),
  })
  .meta({ id: "Change", description: "A change of an agent's release, tool definitions, prompt or model." });

const incidentSchema = z
  .object({
    signal: z.string().describe("What became more common: a label, or runs that failed or were slow or costly."),
    agents: z.array(z.string()),
    onset: timestamp,
    onset_between: between,
    recovery: timestamp.nullable().describe("Null if the incident lasted to the end of the time range."),
    recovery_between: between.nullable(),
  })
  .meta({ id: "Incident", description: "A period in which runs went wrong more often than usual." });

const causeSchema = z.object({
  kind: z.enum([...CHANGE_KINDS, ...BLAMES, "unknown"]),
  name: z.string().describe("The name of the release, provider or tool. Empty if it is not known."),
  label: z.string().describe("The label that most affected runs share."),
  step: z.string().describe("The step where that finding began."),
  change: changeSchema.nullable().describe("The change that is the cause, or one that coincides and is not ruled out."),
});

const impactSchema = z.object({
  runs: z.number(),
  affected_runs: z.number(),
  failed_runs: z.number(),
  suspect_runs: z.number(),
  other_runs: z.number().describe("The runs of the same agents outside the incident."),
  usual_rate: z.number().nullable().describe("The share of those other runs that would count as affected."),
  users: z.number(),
  runs_without_user: z.number(),
  known_cost_usd: z.number().nullable().describe("What the affected runs cost, without calls that have no price."),
  calls_without_price: z.number(),
  usual_cost_usd: z.number().nullable().describe("What the same number of runs costs outside the incident."),
  median_duration_ms: z.number().nullable(),
  sampled: z.boolean().describe("True if the counts are estimates from sampled runs."),
});

const budgetSchema = z.object({
  burn_rate: z.number().nullable().describe("The failures, divided by the number that the objectives allow."),
  share_spent: z.number().nullable().describe("The share of 30 days' error budget that was spent."),
  history_days: z.number().describe("The days of history from which that budget is projected."),
});

const firstCauseSchema = z.object({
  label: z.string(),
  blame: z.enum(BLAMES),
  runs: z.number(),
  usual_runs: z.number().nullable().describe("How many runs would be expected at the rate outside the incident."),
  step_kind: z.string(),
  step_name: z.string().describe("The step where it most often began."),
  step_share: z.number().describe("The share of the runs in which it began at that step."),
  message: z.string(),
  example_runs: runIds,
});

const dependencySchema = z.object({
  kind: z.enum(["model", "tool"]),
  name: z.string(),
  provider: z.string(),
  calls: z.number(),
  error_rate: z.number(),
  usual_error_rate: z.number().nullable(),
  error_class: z.string(),
  median_ms: z.number().nullable(),
  usual_median_ms: z.number().nullable(),
  worse_in: z.enum(["errors", "latency"]),
});

const series = z.array(z.number().nullable());
const curvesSchema = z.object({
  from: timestamp,
  step_ms: z.number(),
  failed: series,
  suspect: series,
  degraded: series.describe("Runs that the incident affected, and that are neither failed nor suspect."),
  healthy: series,
  p95_ms: series,
  cost_usd: series,
});

const action = { agent: z.string(), tool: z.string(), runs: runIds };

export const postmortemSchema = z
  .object({
    from: timestamp,
    to: timestamp,
    scope: scopeSchema,
    incidents: z.array(incidentReportSchema).describe("Each separate incident. The one that is analysed comes first."),
    complete: z.boolean().describe("False if the range has more agents or incidents than one diagnosis covers."),
    incident: z
      .object({ ...incidentSchema.shape, cause: causeSchema })
      .nullable()
      .describe("The incident that the other fields analyse. Null if there is none, or only a stop in traffic."),
    other_incidents: z.array(incidentSchema),
    impact: impactSchema.describe(
      "Also counts the other failed and suspect runs of that time. `incidents` has each incident's own impact.",
    ),
    budget: budgetSchema,
    first_causes: z.array(firstCauseSchema),
    changes: z.array(changeSchema),
    dependencies: z.array(dependencySchema).describe("The models and tools that did worse than usual."),
    attributes: z
      .array(
        z.object({ attribute: z.string(), value: z.string(), affected_share: z.number(), healthy_share: z.number() }),
      )
      .describe("The attribute values that separate affected runs from healthy ones."),
    writes: z
      .array(z.object({ ...action, basis: writeBasis, calls: z.number(), errors: z.number() }))
      .describe("The calls of tools that write, in the affected runs."),
    approvals: z.array(z.object({ ...action, decision: z.string(), decider: z.string(), count: z.number() })),
    curves: curvesSchema.describe("Time series with one value for each `step_ms` since `from`. Null is unknown."),
    sql: z.record(z.string(), z.string()).describe("The queries behind the figures, with their values written in."),
    document: reportDocument,
  })
  .meta({ id: "Postmortem", description: "The incident in a time range: when it began, its cause and its impact." });

export type Postmortem = z.infer<typeof postmortemSchema>;
