import type { Range } from "../../input/time.ts";
import type { Where } from "../../runs/attribute-filter.ts";
import type { Sql } from "../../store/read-only-sql.ts";
import {
  allRows,
  earliestStart,
  FROM,
  IS_PRODUCTION,
  type Statement,
  TO,
  type Values,
  withValuesInlined,
} from "../statement.ts";
import { whereCondition } from "../where-condition.ts";

type Names = string | string[];
export type Scope = { agent?: Names; environment?: Names; service?: Names; source?: Names; where?: Where };
const SCOPE_COLUMNS = ["agent", "environment", "service", "source"] as const;

/**
 * The runs that a postmortem is about: those of its agents that ended in its range and meet the SQL condition `hit`.
 */
export interface PostmortemRuns extends Range {
  /** Null means all agents. */
  agents: string[] | null;
  hit: string;
  /** The label that marks the incident, or `""`. */
  label: string;
}

const HOUR_MS = 3_600_000;
const SINCE = "{since:DateTime64(3, 'UTC')}";
const EARLIEST_START = earliestStart(FROM, TO);
const UNTIL = "{until:DateTime64(3, 'UTC')}";

/** Runs the queries of one diagnosis or postmortem, and keeps the SQL of each for the report. */
export class QueryContext {
  readonly statements: Record<string, string> = {};
  /**
   * The window plus an equally long time before it, which gives a baseline when the incident fills the whole window.
   */
  readonly range: Range;
  readonly window: Range;
  readonly #sql: Sql;
  readonly scope: Scope;
  #values: Values;

  constructor(sql: Sql, window: Range, scope: Scope) {
    this.#sql = sql;
    this.scope = scope;
    const names = SCOPE_COLUMNS.map((column) => [`scope_${column}`, [scope[column] ?? []].flat()]);
    this.#values = { ...Object.fromEntries(names), ...whereCondition(scope.where).values };
    this.window = window;
    this.range = { from: Math.max(0, window.from - Math.max(HOUR_MS, window.to - window.from)), to: window.to };
  }

  /**
   * The condition on `runs` that every query shares. A run belongs to the time at which it ended, as it does for
   * alerts.
   */
  get runs(): string {
    const { scope } = this;
    return [
      `ended_at BETWEEN ${FROM} AND ${TO}`,
      `started_at >= ${EARLIEST_START}`,
      "ending != 'open'",
      ...(scope.source === undefined ? [IS_PRODUCTION] : []),
      ...SCOPE_COLUMNS.filter((name) => scope[name] !== undefined).map(
        (name) => `${name} IN {scope_${name}:Array(String)}`,
      ),
      ...(scope.where === undefined ? [] : [whereCondition(scope.where).text]),
    ].join("\n        AND ");
  }

  /** The same for `steps` and `findings`, narrowed by a further condition on their runs. */
  ofRuns(condition: string): string {
    return `run_ended_at BETWEEN ${FROM} AND ${TO} AND run_started_at >= ${EARLIEST_START} AND run_id IN (
      SELECT run_id FROM runs
      WHERE ${this.runs}
        AND ${condition})`;
  }

  /** Sets values for the placeholders of all later queries. */
  bind(values: Values): void {
    this.#values = { ...this.#values, ...values };
  }

  /** Binds the values of a selection, and returns its SQL conditions. */
  conditions(selection: PostmortemRuns) {
    this.bind({ since: selection.from, until: selection.to, agents: selection.agents ?? [], label: selection.label });
    const ofAgents = selection.agents ? "agent IN {agents:Array(String)}" : "true";
    const during = (time = "ended_at") => `${time} BETWEEN ${SINCE} AND ${UNTIL}`;
    return { ofAgents, during, hit: selection.hit, affected: `${during()} AND ${ofAgents} AND ${selection.hit}` };
  }

  /** A query without a name is not kept. */
  query<Row>(name: string, text: string, values: Values = {}): Promise<Row[]> {
    return allRows<Row>(this.#sql, this.keep(name, text, values));
  }

  /** Keeps a query for the report without running it. */
  keep(name: string, text: string, values: Values = {}): Statement {
    const statement = { text, values: { ...this.range, ...this.#values, ...values } };
    if (name !== "") this.statements[name] = withValuesInlined(statement);
    return statement;
  }
}

/** Rounds down to a millisecond, which is the precision of a range's bounds. */
export const millis = (column: string): string => `toUnixTimestamp64Milli(${column})`;

/** Numbers the intervals of `step` milliseconds that begin at `origin`. */
export const BIN = `intDiv(${millis("ended_at")} - {origin:Int64}, {step:Int64})`;
