import { watchedUntilSql } from "../../dashboards/alerts/idle.ts";
import { bind } from "../../dashboards/sql/bind.ts";
import type { Sql } from "../../src/store/read-only-sql.ts";
import type { RuleSettings } from "./rules.ts";
import { isHeartbeat } from "./settings.ts";

/** Says whether a project's rules can be left alone until its next run. */
export class IdleCheck {
  readonly #settings: RuleSettings;
  readonly #sql: Sql;
  /** A busy project asks ClickHouse only when this time has passed. */
  #watchedUntil = 0;

  constructor(settings: RuleSettings, sql: Sql) {
    this.#settings = settings;
    this.#sql = sql;
  }

  /** A rule of the user's may read the clock, and a heartbeat promises that the rules are being evaluated. */
  get isNeverIdle(): boolean {
    const { rules, receivers } = this.#settings.alerting;
    return rules.length > 0 || Object.values(receivers).some(isHeartbeat);
  }

  /** Whether an alert that was not firing at `now` can start later with no new run. An unknown answer counts as yes. */
  async canStartAlert(now: number): Promise<boolean> {
    if (this.isNeverIdle || now <= this.#watchedUntil) return true;
    const { sql, params } = bind(watchedUntilSql(this.#settings.objectives), { from: now, to: now });
    const result = await this.#sql<{ until: number }>(sql, params, "alert").catch(() => undefined);
    if (!result) return true;
    this.#watchedUntil = result.rows[0]?.until ?? 0;
    return now <= this.#watchedUntil;
  }
}
