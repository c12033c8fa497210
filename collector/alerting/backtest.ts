/** Replays a rule over stored runs, through the alerts' state machine, to tell how often it would have fired. */
import { iso, type Range } from "../../src/input/time.ts";
import type { Sql } from "../../src/store/read-only-sql.ts";
import { QueryError } from "../../src/store/sql-guard.ts";
import type { RuleCheck } from "../api/schemas/rule-check.ts";
import { Evaluation } from "./evaluation.ts";
import { reasonOf } from "./evaluator.ts";
import { rewind } from "./rewind.ts";
import type { Rule } from "./rules.ts";
import { type ActiveAlert, advance } from "./state-machine.ts";

const MAX_LISTED = 200;
/** A rule that is too slow would otherwise wait out its time limit at every step. */
const MAX_FAILURES_IN_A_ROW = 5;

export interface Backtest extends Range {
  rule: Rule;
  /** All rules, because some suppress others. */
  rules: Rule[];
  stepMs: number;
  onProgress?(soFar: RuleCheck): void;
}

export async function backtest({ rule, rules, from, to, stepMs, onProgress }: Backtest, sql: Sql): Promise<RuleCheck> {
  const rewound = rule.origin === "own" ? await rewind(rule.sql, sql) : undefined;
  const unchanged = rewound?.unchanged ?? (rule.sql.includes("problem_statuses") ? ["problem_statuses"] : []);
  const steps = Math.floor((to - from) / stepMs) + 1;
  const result: RuleCheck = {
    rule: rule.id,
    severity: rule.severity,
    from: iso(from),
    to: iso(to),
    step_ms: stepMs,
    steps,
    evaluated: 0,
    unknown: 0,
    error: null,
    times_fired: 0,
    firing_ms: 0,
    alerts: [],
    warnings: unchanged.map((view) => `${view} is read as it is now, and not as it was at each time`),
  };

  async function outcomeAt(at: number) {
    // This leaves out the purpose `alert`, whose slots belong to the evaluator.
    const run: Sql = (text, parameters) => (rewound ? sql(rewound.sql, { runlight_at: at }) : sql(text, parameters));
    const alone = await new Evaluation([], at, run).outcomeOf(rule);
    // Most steps have no row, and need no further query.
    const isFiring = alone.kind === "answered" && alone.samples.length > 0;
    return isFiring && rule.suppressedBy?.length ? new Evaluation(rules, at, run).outcomeOf(rule) : alone;
  }

  const listed = new Map<string, RuleCheck["alerts"][number]>();
  let active: ActiveAlert[] = [];
  let failuresInARow = 0;
  for (let at = to - (steps - 1) * stepMs; at <= to; at += stepMs) {
    const outcome = await outcomeAt(at);
    if (outcome.kind === "failed" && outcome.isOutage) throw outcome.error;
    failuresInARow = outcome.kind === "failed" ? failuresInARow + 1 : 0;
    if (failuresInARow >= Math.min(steps, MAX_FAILURES_IN_A_ROW))
      throw new QueryError(`the rule keeps failing, as at ${iso(at)}: ${reasonOf(outcome)}`);
    if (outcome.kind !== "answered") Object.assign(result, { unknown: result.unknown + 1, error: reasonOf(outcome) });

    if (active.some(({ state }) => state === "firing")) result.firing_ms += stepMs;
    const { alerts, started, ended } = advance(
      active,
      outcome.kind === "answered" ? outcome.samples : "unknown",
      rule,
      at,
    );
    active = alerts;
    for (const { fingerprint } of ended) {
      Object.assign(listed.get(fingerprint) ?? {}, { ended_at: iso(at) });
      listed.delete(fingerprint);
    }
    for (const { fingerprint, labels, row } of started.slice(0, MAX_LISTED - result.alerts.length)) {
      const alert = {
        labels,
        value: typeof row.value === "number" ? row.value : null,
        started_at: iso(at),
        ended_at: null,
      };
      listed.set(fingerprint, alert);
      result.alerts.push(alert);
    }
    result.times_fired += started.length;
    result.evaluated++;
    onProgress?.(result);
  }
  return result;
}
