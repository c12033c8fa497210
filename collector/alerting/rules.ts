/** The rules that a config file asks for: the built-in ones with their overrides, the user's own, and two about alerting. */
import { alerts } from "../../dashboards/alerts/alerts.ts";
import type { Alert } from "../../dashboards/definition.ts";
import type { Objectives } from "../../dashboards/settings.ts";
import type { AlertingSettings, OwnRule } from "./settings.ts";
import type { Timing } from "./state-machine.ts";

export interface Rule extends Alert, Timing {
  /** An `internal` rule has no query. */
  origin: "built-in" | "own" | "internal";
  /** A template with `{{column}}`. */
  summary?: string;
  runbookUrl?: string;
  /** The label that tells its alerts from those of other projects. The rules of `default` have none. */
  project?: string;
}

export interface RuleSettings {
  objectives: Objectives;
  alerting: AlertingSettings;
}

export const BLIND = "runlight-blind";
export const RULE_FAILING = "rule-failing";

/** Built-in rules measure rates, which hover near their thresholds. */
const KEEP_FIRING_INTERVALS = { builtIn: 5, own: 3 };

const PLAIN = { measure: "Value", unit: "number", minutes: 60, dashboard: "overview" } as const;

function internalRules(interval: number): Rule[] {
  const base = { ...PLAIN, origin: "internal", sql: "", dashboard: "pipeline" } as const;
  return [
    {
      ...base,
      id: BLIND,
      title: "Runlight cannot see your agents",
      description: "ClickHouse has not answered for three intervals, so no alert can start or end.",
      severity: "page",
      advice: "Open the console, whose banner gives the cause. Then check ClickHouse and the network.",
      measure: "No answer for",
      unit: "ms",
      forMs: 0,
      keepFiringMs: 2 * interval,
    },
    {
      ...base,
      id: RULE_FAILING,
      title: "An alert rule is failing",
      description: "A rule's query has failed twice in a row, so its alerts can neither start nor end.",
      summary: "The rule {{rule}} is failing, so its alerts can neither start nor end",
      severity: "ticket",
      advice: "Read the error with `runlight alerts` or on the Alerts page, and fix the rule's SQL.",
      measure: "Failures in a row",
      forMs: 0,
      keepFiringMs: KEEP_FIRING_INTERVALS.own * interval,
    },
  ];
}

export const ownRule = (rule: OwnRule, interval: number): Rule => ({
  ...PLAIN,
  origin: "own",
  id: rule.name,
  title: rule.name,
  description: "This rule from the config file fires for each row that its query returns.",
  severity: rule.severity,
  advice: rule.runbook_url ? "Follow the rule's runbook." : "Read the rule's query. It has no `runbook_url`.",
  sql: rule.sql,
  summary: rule.summary,
  runbookUrl: rule.runbook_url,
  forMs: rule.for,
  keepFiringMs: rule.keep_firing_for ?? KEEP_FIRING_INTERVALS.own * interval,
});

function shippedRules({ objectives, alerting: { interval } }: RuleSettings): Rule[] {
  const timing = { forMs: 0, keepFiringMs: KEEP_FIRING_INTERVALS.builtIn * interval };
  const builtIn = alerts(objectives).map((alert): Rule => ({ ...timing, ...alert, origin: "built-in" }));
  return [...builtIn, ...internalRules(interval)];
}

/** A rule that is turned off suppresses no other, because nothing would say why the others are unknown. */
export function rulesOf(settings: RuleSettings, project?: string): Rule[] {
  const { built_in: overrides, rules, interval } = settings.alerting;
  const isEnabled = (id: string) => overrides[id]?.enabled ?? true;
  const shipped = shippedRules(settings)
    .filter(({ id }) => isEnabled(id))
    .map((rule) => ({
      ...rule,
      severity: overrides[rule.id]?.severity ?? rule.severity,
      suppressedBy: rule.suppressedBy?.filter(isEnabled),
    }));
  return [...shipped, ...rules.map((rule) => ownRule(rule, interval))].map((rule) => ({ ...rule, project }));
}

/** Returns what is wrong with the rules' names, each with its path in the config file. */
export function namingErrors(settings: RuleSettings): { path: PropertyKey[]; message: string }[] {
  const ids = shippedRules(settings).map(({ id }) => id);
  const { built_in: overrides, rules } = settings.alerting;
  const unknown = Object.keys(overrides)
    .filter((id) => !ids.includes(id))
    .map((id) => ({ path: ["alerting", "built_in", id], message: `no built-in rule has this id: ${ids.join(", ")}` }));
  const taken = rules.flatMap(({ name }, index) =>
    ids.includes(name) ? { path: ["alerting", "rules", index, "name"], message: `${name} is a built-in rule` } : [],
  );
  return [...unknown, ...taken];
}
