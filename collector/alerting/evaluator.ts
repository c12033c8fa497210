import { errorMessage } from "../../src/input/errors.ts";
import type { Sql } from "../../src/store/read-only-sql.ts";
import { withChildSignal } from "../runtime/child-signal.ts";
import type { AlertSet, Episode } from "./alert-set.ts";
import { Evaluation, type Outcome } from "./evaluation.ts";
import { ruleLabels } from "./labels.ts";
import type { ResultCache } from "./result-cache.ts";
import { RULE_FAILING, type Rule } from "./rules.ts";

/** A rule's last evaluation. */
export interface RuleResult {
  at: number;
  /** Why the rule is unknown. It can quote stored text, so it is shown to readers, and never logged or sent. */
  error?: string;
  /** How many evaluations in a row have failed while ClickHouse was working. */
  failures: number;
}

export interface EvaluatorOptions {
  rules: Rule[];
  sql: Sql;
  cache?: ResultCache;
  alerts: AlertSet;
  results: Map<string, RuleResult>;
  onOutcome(rule: Rule, outcome: Outcome, seconds: number): void;
  /** Called when the alerts of one batch are up to date. */
  onApplied(started: Episode[]): void;
}

const BATCHES = ["built-in pages", "own pages", "tickets"] as const;
type Batch = (typeof BATCHES)[number];
const batchOf = ({ severity, origin }: Rule): Batch =>
  severity === "ticket" ? "tickets" : origin === "own" ? "own pages" : "built-in pages";

/** One failure can be bad luck, such as a shortage of memory. */
export const MIN_FAILURES = 2;

export const reasonOf = (outcome: Outcome): string | undefined =>
  outcome.kind === "answered"
    ? undefined
    : outcome.kind === "suppressed"
      ? `suppressed while ${outcome.by} is firing`
      : errorMessage(outcome.error);

/**
 * Runs the rules and moves their alerts on. The batches run side by side, one rule at a time, so no slow ticket or rule of
 * the user's delays a built-in page. The results of a batch are applied together, so what starts together is sent together.
 */
export class Evaluator {
  /** Since when no page could be evaluated, although ClickHouse may be answering other statements. */
  failingSince: number | undefined;
  readonly #options: EvaluatorOptions;
  readonly #running = new Map<Batch, Promise<void>>();
  readonly #stopping = new AbortController();

  constructor(options: EvaluatorOptions) {
    this.#options = options;
  }

  /** Resolves when every evaluation that is running has ended. */
  async idle(): Promise<void> {
    await Promise.all(this.#running.values());
  }

  /** A batch whose last evaluation is still running skips this one. */
  evaluate(at: number): Promise<void> {
    const { rules, cache, alerts } = this.#options;
    const evaluation = new Evaluation(rules, at, this.#sql, cache, alerts);
    for (const batch of BATCHES.filter((each) => !this.#running.has(each))) {
      if (batch === "own pages" && this.#rulesOf(batch).length === 0) continue;
      const done = this.#evaluateAll(batch, evaluation).finally(() => this.#running.delete(batch));
      this.#running.set(batch, done);
    }
    return this.idle();
  }

  stop(): void {
    this.#stopping.abort();
  }

  readonly #sql: Sql = (sql, parameters) =>
    withChildSignal(this.#stopping.signal, (signal) => this.#options.sql(sql, parameters, "alert", signal));

  #rulesOf(batch: Batch): Rule[] {
    return this.#options.rules.filter((rule) => rule.origin !== "internal" && batchOf(rule) === batch);
  }

  async #evaluateAll(batch: Batch, evaluation: Evaluation): Promise<void> {
    const { alerts, results, onOutcome, onApplied } = this.#options;
    const { at } = evaluation;
    const outcomes = new Map<Rule, Outcome>();
    let outage: Outcome | undefined;
    for (const rule of this.#rulesOf(batch)) {
      const startedAt = performance.now();
      // Each further rule would only wait out its own time limit.
      const outcome: Outcome = outage ?? (await evaluation.outcomeOf(rule));
      if (!outage && outcome.kind === "failed" && outcome.isOutage && !(await this.#answers())) outage = outcome;
      if (this.#stopping.signal.aborted) return;
      outcomes.set(rule, outcome);
      onOutcome(rule, outcome, (performance.now() - startedAt) / 1000);
    }

    if (batch === (this.#rulesOf("built-in pages").length > 0 ? "built-in pages" : "own pages")) {
      // Without a shard or a grant, ClickHouse answers and every rule fails.
      const builtIn = [...outcomes].filter(([{ origin }]) => origin === "built-in");
      const isBlind = outage || (builtIn.length > 1 && builtIn.every(([, { kind }]) => kind === "failed"));
      this.failingSince = isBlind ? (this.failingSince ?? at) : undefined;
    }
    const isRuleToBlame = !outage && this.failingSince === undefined;

    const started = [...outcomes].flatMap(([rule, outcome]) => {
      const before = results.get(rule.id)?.failures ?? 0;
      const failures = { answered: 0, suppressed: before, failed: before + Number(isRuleToBlame) }[outcome.kind];
      results.set(rule.id, { at, error: reasonOf(outcome), failures });
      return alerts.apply(rule, outcome.kind === "answered" ? outcome.samples : "unknown", at);
    });
    onApplied([...started, ...this.#reportFailingRules(at)]);
  }

  #answers(): Promise<boolean> {
    return this.#sql("SELECT 1").then(
      () => true,
      () => false,
    );
  }

  #reportFailingRules(evaluatedAt: number): Episode[] {
    const { rules, alerts, results } = this.#options;
    const rule = rules.find(({ id }) => id === RULE_FAILING);
    if (!rule) return [];
    // Slow tickets can end after the pages of a later evaluation.
    const at = Math.max(evaluatedAt, results.get(rule.id)?.at ?? 0);
    results.set(rule.id, { at, failures: 0 });
    const samples = rules.flatMap(({ id }) => {
      const value = results.get(id)?.failures ?? 0;
      const labels = { rule: id, ...ruleLabels(rule) };
      return value >= MIN_FAILURES ? { labels, row: { rule: id, value } } : [];
    });
    return alerts.apply(rule, samples, at);
  }
}
