/** The config file's `objectives` and `people`. */
import { IANAZone } from "luxon";
import { z } from "zod";

const share = z.number().gt(0).lt(1, "expected a share below 1, such as 0.99");
const seconds = z.number().positive();

const agentSchema = z.strictObject({
  success: share.optional(),
  latency_seconds: seconds.optional(),
  latency_share: share.optional(),
});

const usd = z.number().positive();

const budgetSchema = z
  .strictObject({
    /** Counts only this agent's runs. */
    agent: z.string().optional(),
    /** `agent`, or the key of a run attribute. Each of its values has the whole budget to itself. */
    each: z.string().min(1).optional(),
    daily_usd: usd.optional(),
    monthly_usd: usd.optional(),
  })
  .refine((budget) => budget.daily_usd ?? budget.monthly_usd, "a budget needs daily_usd or monthly_usd");

const timeZone = z
  .string()
  .refine(
    (name) => IANAZone.isValidZone(name) && /^[A-Z][\w/+-]*$/.test(name),
    "expected a time zone such as Europe/Paris",
  );

export const objectivesSchema = z.strictObject({
  /** The share of runs that must succeed, among those that failed or ended normally. */
  success: share.default(0.95),
  /** `latency_share` of the runs must end within `latency_seconds`. Waiting for a person does not count. */
  latency_seconds: seconds.default(300),
  latency_share: share.default(0.95),
  /** An alert on a rate needs at least this many stored runs or calls. */
  min_volume: z.int().positive().default(20),
  /** How long no run may arrive before the telemetry counts as silent. */
  silence_minutes: z.int().min(5).max(1440).default(15),
  /** The environments that alerts cover. An empty list covers all. */
  environments: z.array(z.string()).default([]),
  agents: z.record(z.string(), agentSchema).default({}),
  budgets: z.array(budgetSchema).max(100).default([]),
  /** Where a budget's day and month begin, and whose clock an agent's daily rhythm follows. */
  time_zone: timeZone.default("UTC"),
});

export const peopleSchema = z.strictObject({
  /** Without it, people's time has no price, and costs that include it are unknown. */
  hourly_rate_usd: z.number().nonnegative().optional(),
});

export type Objectives = z.infer<typeof objectivesSchema>;
export type Budget = z.infer<typeof budgetSchema>;
export type Target = keyof z.infer<typeof agentSchema>;

export interface DashboardSettings {
  objectives: Objectives;
  people: z.infer<typeof peopleSchema>;
}
