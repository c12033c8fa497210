import { FROM, TO } from "../statement.ts";

export interface LibraryQuery {
  description: string;
  /** Each placeholder in the SQL is a parameter of the query, and must be listed in `PARAMETERS`. */
  sql: string;
}

export interface Parameter {
  /** `terms` is one `KEY=VALUE` or a list of them. */
  type: "time" | "text" | "integer" | "terms";
  /** Null if the parameter is required. */
  default: string | number | null;
  description: string;
}

/** A parameter has the same meaning in every query. */
export const PARAMETERS: Record<string, Parameter> = {
  from: {
    type: "time",
    default: "24h",
    description: "The start of the time range, such as 2h, yesterday 14:30 or an ISO 8601 time",
  },
  to: { type: "time", default: "now", description: "The end of the time range" },
  source: {
    type: "text",
    default: "live",
    description: "Include only runs from this source: live, trial, replay or import; an empty value includes all",
  },
  agent: { type: "text", default: "", description: "Include only this agent; an empty value includes all" },
  environment: {
    type: "text",
    default: "",
    description: "Include only this deployment environment; an empty value includes all",
  },
  where: {
    type: "terms",
    default: "",
    description: "Include only runs with this attribute, such as tenant.id=acme; several are given as a list",
  },
  label: {
    type: "text",
    default: "",
    description: "Include only findings with this label, such as loop; an empty value includes all",
  },
  tool: { type: "text", default: "", description: "Include only this tool; an empty value includes all" },
  user: { type: "text", default: null, description: "The id of the user whose runs to list" },
  text: { type: "text", default: null, description: "The text to search for in errors, in any letter case" },
  minutes: { type: "integer", default: 15, description: "The length of each time interval, in minutes" },
  limit: { type: "integer", default: 50, description: "The maximum number of rows to return" },
};

/** As `whereCondition` has it, but in a text that is the same for any terms. With none, `if` skips the column. */
const satisfiesTerms = (column: string): string => `if(empty({where:Array(String)}), true, arrayAll(
          term_key -> has({where:Array(String)}, concat(term_key, '=', ${column}[term_key])),
          arrayDistinct(arrayMap(term -> splitByChar('=', term)[1], {where:Array(String)}))))`;

const filters = (attributes: string): string => `
        AND has(['', source], {source:String})
        AND has(['', agent], {agent:String})
        AND has(['', environment], {environment:String})
        AND ${satisfiesTerms(attributes)}`;

/** A run belongs to the time at which it ended, as it does for alerts. */
export const RUNS_IN_SCOPE = `ended_at BETWEEN ${FROM} AND ${TO}${filters("attributes")}`;

/**
 * The condition for `steps` and `findings`. It also limits the run's times, because only those let ClickHouse skip
 * data.
 */
export const STEPS_IN_SCOPE = `started_at BETWEEN ${FROM} AND ${TO}
        AND run_started_at <= ${TO}
        AND run_ended_at >= ${FROM}${filters("run_attributes")}`;

export const LIMIT = "LIMIT {limit:UInt32}";

/** ClickHouse needs whole numbers as quantile weights, so the sampling weight is scaled by 100. */
export const percentile = (level: number, column: string): string =>
  `round(quantileExactWeighted(${level})(${column}, toUInt64(sample_weight * 100)))`;
