import { SILENT } from "../../dashboards/alerts/telemetry.ts";
import { bind } from "../../dashboards/sql/bind.ts";
import type { Sql, SqlResult } from "../../src/store/read-only-sql.ts";
import { QueryError } from "../../src/store/sql-guard.ts";
import type { AlertSet } from "./alert-set.ts";
import { type Sample, samplesOf } from "./labels.ts";
import type { ResultCache } from "./result-cache.ts";
import type { Rule } from "./rules.ts";

export type Outcome =
  | { kind: "answered"; samples: Sample[] }
  | { kind: "suppressed"; by: string }
  /** With `isOutage`, ClickHouse is at fault and not the query. */
  | { kind: "failed"; error: unknown; isOutage: boolean };

export const MAX_ALERTS_PER_RULE = 1000;
/** A rule's rows are stored at each evaluation, and its labels are sent in every notification. */
const MAX_RESULT_CHARACTERS = 2 ** 20;

/** Runs rules for one moment, each at most once. */
export class Evaluation {
  readonly at: number;
  readonly #rules: Rule[];
  readonly #sql: Sql;
  readonly #cache: ResultCache | undefined;
  readonly #alerts: AlertSet | undefined;
  readonly #outcomes = new Map<string, Promise<Outcome>>();

  constructor(rules: Rule[], at: number, sql: Sql, cache?: ResultCache, alerts?: AlertSet) {
    this.#alerts = alerts;
    this.#cache = cache;
    this.#rules = rules;
    this.at = at;
    this.#sql = sql;
  }

  /** Never rejects. */
  outcomeOf(rule: Rule): Promise<Outcome> {
    const outcome = this.#outcomes.get(rule.id) ?? this.#evaluate(rule);
    this.#outcomes.set(rule.id, outcome);
    return outcome;
  }

  async #evaluate(rule: Rule): Promise<Outcome> {
    // A suppressing rule that fails suppresses nothing, because a doubtful page is better than none.
    for (const other of this.#rules.filter(({ id }) => rule.suppressedBy?.includes(id))) {
      const outcome = await this.outcomeOf(other);
      // Agents come back one by one after an outage, so they have until its alert ends. The end of a lag holds up no page.
      const lingers = other.id === SILENT && this.#alerts?.isFiring(SILENT);
      if (outcome.kind === "answered" && (outcome.samples.length > 0 || lingers))
        return { kind: "suppressed", by: other.id };
    }
    const recent = this.#cache?.get(rule, this.at);
    if (recent) return { kind: "answered", samples: recent };
    try {
      const range = { from: this.at - rule.minutes * 60_000, to: this.at };
      const { sql, params } = rule.origin === "own" ? { sql: rule.sql, params: {} } : bind(rule.sql, range);
      const samples = samplesOf(rule, withinLimits(await this.#sql(sql, params, "alert")));
      this.#cache?.set(rule, this.at, samples);
      return { kind: "answered", samples };
    } catch (error) {
      return { kind: "failed", error, isOutage: !(error instanceof QueryError) };
    }
  }
}

function withinLimits(result: SqlResult): SqlResult {
  if (result.truncated || result.rows.length > MAX_ALERTS_PER_RULE)
    throw new QueryError(`the rule returned more than ${MAX_ALERTS_PER_RULE} rows: group them, or add a LIMIT`);
  if (JSON.stringify(result.rows).length > MAX_RESULT_CHARACTERS)
    throw new QueryError("the rule returned more than 1 MiB: select only short labels and a value");
  return result;
}
