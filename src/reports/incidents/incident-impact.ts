/** Counts whom an incident hit, from all stored runs and not from the diagnosis's sample. */
import type { Incident } from "../../diagnosis/incident.ts";
import type { Dataset } from "../../diagnosis/slices.ts";
import type { DiagnosisSettings } from "../../diagnosis/traffic.ts";
import { splitWhere } from "../../runs/attribute-filter.ts";
import { runSelectionSchema } from "../../runs/run-filter.ts";
import { ratio } from "../../statistics/sums.ts";
import { runCondition } from "../run-list.ts";
import { COMPLETE_ENDINGS, IS_COMPLETE, type Values } from "../statement.ts";
import type { QueryContext } from "./query-context.ts";
import { affectedQuery, narrowed, type RunQuery, thresholdOf } from "./run-links.ts";

/** Runs count by their sampling weight, and users do not. */
export interface Share {
  runs: number;
  affected_runs: number;
  /** The users of the affected runs. Null if none of those runs names one. */
  users: number | null;
  /** The filter that lists the affected runs. Null if one filter cannot express them. */
  query: RunQuery | null;
}

export interface ObjectiveImpact {
  objective: number;
  /** The share of runs that met it, and the runs that did not, divided by the number that it allows. */
  achieved: number | null;
  burn_rate: number | null;
  missed_runs: number;
  query: RunQuery;
}

/** What is known and unknown about the affected runs' cost and users. */
interface Totals {
  known_cost_usd: number | null;
  calls_without_price: number;
  runs_without_user: number;
}

export interface IncidentImpact extends Share, Totals {
  agents: (Share & { agent: string; success: ObjectiveImpact; latency: ObjectiveImpact & { limit_ms: number } })[];
  /** The attribute that names a customer, or null if none was found. */
  customer_key: string | null;
  /** Those with the most affected runs, out of `affected_customers`. */
  customers: (Share & { customer: string })[];
  affected_customers: number;
}

const MAX_CUSTOMERS = 20;
/** In order of preference. */
const CUSTOMER_WORDS = ["tenant", "customer", "organization", "organisation", "org", "account", "workspace", "company"];

/** Picks the attribute that names a customer by its key, such as `tenant.id`, `app.org` or `customerName`. */
export function customerKeyOf({ slices }: Dataset): string | null {
  const keys = [
    ...new Set(slices.filter(({ role }) => role === "attribute").map(({ subject }) => splitWhere(subject)[0])),
  ]
    .filter((key) => !key.startsWith("cloud."))
    .sort();
  const subjectOf = (key: string) =>
    key
      .toLowerCase()
      .replace(/[._-]?(?:id|name|slug)$/, "")
      .split(/[._-]/)
      .at(-1);
  return CUSTOMER_WORDS.flatMap((word) => keys.filter((key) => subjectOf(key) === word))[0] ?? null;
}

type Key = { kind: "all" | "agent" | "customer"; name: string };
const GROUPS = `ARRAY JOIN [('all', ''), ('agent', agent), ('customer', attributes[{customer_key:String}])] AS entry`;
const ofAgent = (list: string): string => `{${list}:Array(Float64)}[indexOf({agent:Array(String)}, agent)]`;

/** The context keeps the query for the affected runs under `sqlName`, unless that is `""`. */
export async function incidentImpact(
  context: QueryContext,
  incident: Incident,
  period: RunQuery,
  customerKey: string | null,
  settings: DiagnosisSettings,
  sqlName: string,
): Promise<IncidentImpact> {
  const { agents, signal, symptom } = incident;
  const affected = affectedQuery(period, incident);
  const values = {
    customer_key: customerKey ?? "",
    limits: agents.map((agent) => signal?.limits.get(agent) ?? 0),
    objectives_ms: agents.map((agent) => settings.objective(agent).latencyMs),
  };
  const select = <Row>(query: RunQuery, text: (condition: string) => string, name = "") => {
    const { condition, parameters } = runCondition(runSelectionSchema.parse(query), 0);
    return context.query<Key & Row>(name, text(condition), { ...(parameters as Values), ...values });
  };
  const figure = signal?.kind === "latency" ? "duration_ms - waiting_ms" : signal?.kind === "cost" ? "cost_usd" : "";
  const hits = await select<Totals & { runs: number; users: number; groups: number }>(
    affected,
    (condition) => `
    SELECT entry.1 AS kind, entry.2 AS name, sum(sample_weight) AS runs, uniqExactIf(user_id, user_id != '') AS users,
      sum(cost_usd * sample_weight) AS known_cost_usd, sum(unpriced_calls * sample_weight) AS calls_without_price,
      sumIf(sample_weight, user_id = '') AS runs_without_user,
      count() OVER (PARTITION BY kind) AS groups
    FROM (SELECT * FROM runs WHERE ${condition}${figure && ` AND ${figure} > ${ofAgent("limits")}`}) ${GROUPS}
    WHERE kind != 'customer' OR name != ''
    GROUP BY kind, name
    ORDER BY runs DESC, name
    LIMIT ${Math.max(MAX_CUSTOMERS, agents.length)} BY kind`,
    sqlName,
  );
  // The runs that a silence affects never arrived.
  const found = symptom === "silence" ? [] : hits;
  const customers = found.filter(({ kind }) => kind === "customer").slice(0, MAX_CUSTOMERS);
  Object.assign(values, { customers: customers.map(({ name }) => name) });
  const totals = await select<Record<"runs" | "decided" | "failures" | "timed" | "late", number>>(
    { ...period, agent: agents },
    (condition) => `
    SELECT entry.1 AS kind, entry.2 AS name, sum(sample_weight) AS runs,
      sumIf(sample_weight, failed OR ending = 'normal') AS decided, sumIf(sample_weight, failed) AS failures,
      sumIf(sample_weight, ${IS_COMPLETE} AND duration_ms IS NOT NULL) AS timed,
      sumIf(sample_weight, ${IS_COMPLETE} AND ifNull(duration_ms - waiting_ms > ${ofAgent("objectives_ms")}, false)) AS late
    FROM (SELECT * FROM runs WHERE ${condition}) ${GROUPS}
    WHERE kind != 'customer' OR name IN {customers:Array(String)}
    GROUP BY kind, name`,
  );

  const rowOf = <Row extends Key>(rows: Row[], kind: Key["kind"], name: string) =>
    rows.find((row) => row.kind === kind && row.name === name);
  const shareOf = (kind: Key["kind"], name: string, query: RunQuery | null): Share => ({
    runs: rowOf(totals, kind, name)?.runs ?? 0,
    affected_runs: rowOf(found, kind, name)?.runs ?? 0,
    users: rowOf(found, kind, name)?.users || null,
    query: symptom === "silence" ? null : query,
  });
  const against = (objective: number, missed: number, runs: number, query: RunQuery): ObjectiveImpact => ({
    ...{ objective, achieved: ratio(runs - missed, runs), burn_rate: ratio(missed, runs * (1 - objective)) },
    ...{ missed_runs: missed, query },
  });
  const ofAll =
    figure === "" ? affected : agents.length === 1 ? { ...affected, ...thresholdOf(incident, agents[0] ?? "") } : null;
  const { known_cost_usd = null, calls_without_price = 0, runs_without_user = 0 } = rowOf(found, "all", "") ?? {};
  return {
    ...shareOf("all", "", ofAll),
    ...{ known_cost_usd, calls_without_price, runs_without_user },
    agents: agents.map((agent) => {
      const { decided = 0, failures = 0, timed = 0, late = 0 } = rowOf(totals, "agent", agent) ?? {};
      const { success, latencyMs, latencyShare } = settings.objective(agent);
      return {
        agent,
        ...shareOf("agent", agent, { ...affected, agent, ...thresholdOf(incident, agent) }),
        success: against(success, failures, decided, { ...period, agent, failed: "true" }),
        latency: {
          ...against(latencyShare, late, timed, {
            ...period,
            agent,
            ending: COMPLETE_ENDINGS,
            slower_than_ms: `${latencyMs}`,
          }),
          limit_ms: latencyMs,
        },
      };
    }),
    customer_key: customerKey,
    customers: customers.map(({ name }) => ({
      customer: name,
      ...shareOf("customer", name, ofAll && narrowed(ofAll, { kind: "attribute", subject: `${customerKey}=${name}` })),
    })),
    affected_customers: customers[0]?.groups ?? 0,
  };
}
