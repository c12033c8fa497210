/** The alerts, the receivers and the silences, as the API shows them. */
import { iso } from "../../src/input/time.ts";
import { HIDDEN } from "../../src/output/hidden-content.ts";
import type { Sql } from "../../src/store/read-only-sql.ts";
import type { Alert, AlertInstance, AlertList, ReceiverStatus } from "../api/schemas/alerts.ts";
import type { Episode, SavedAlerts } from "./alert-set.ts";
import { Evaluation } from "./evaluation.ts";
import { MIN_FAILURES, type RuleResult, reasonOf } from "./evaluator.ts";
import { noticeOf, textOf } from "./notice.ts";
import type { DeliveryStatus } from "./notifier.ts";
import { receiversOf } from "./routing.ts";
import { BLIND, type Rule } from "./rules.ts";
import { type AlertingSettings, isHeartbeat } from "./settings.ts";
import type { Snapshot } from "./shared-state.ts";
import type { Silences } from "./silences.ts";
import { type ActiveAlert, advance } from "./state-machine.ts";
import { nameLabels, withTextsHidden } from "./without-content.ts";

export interface AlertingView {
  rules: Rule[];
  settings: AlertingSettings;
  /** Absent if nothing has been evaluated, or if it cannot be read. */
  snapshot?: Snapshot;
  blind: SavedAlerts;
  isBlind: boolean;
  silences: Pick<Silences, "matching">;
  deliveries: Record<string, DeliveryStatus>;
}

/** The extra minute is for slow rules, which matter when the interval is short. */
const isRecent = (result: RuleResult | undefined, interval: number, now: number): boolean =>
  result !== undefined && now - result.at <= 3 * interval + 60_000;

/** The condition for a heartbeat. A mistake in a rule of the user's raises only the ticket `rule-failing`. */
export const canPage = (rules: Rule[], results: Map<string, RuleResult>, interval: number, now: number): boolean =>
  rules
    .filter(({ severity, origin }) => severity === "page" && origin !== "internal")
    .every(({ id, origin }) => {
      const result = results.get(id);
      return isRecent(result, interval, now) && (origin === "own" || (result?.failures ?? 0) < MIN_FAILURES);
    });

const isoOrNull = (ms: number | undefined): string | null => (ms === undefined ? null : iso(ms));

function instanceOf(
  rule: Rule,
  { fingerprint, state, since, ...alert }: ActiveAlert,
  episode: Episode | undefined,
  { settings, silences }: Pick<AlertingView, "settings" | "silences">,
  now: number,
  seesContent = true,
): AlertInstance {
  const labels = seesContent ? alert.labels : nameLabels(alert.labels);
  const row = seesContent ? alert.row : withTextsHidden(alert.row);
  const source = {
    fingerprint,
    labels,
    row,
    startsAt: since,
    group: "",
    groupStartsAt: since,
    explanation: episode?.explanation,
  };
  // A caller who sees content can read the errors themselves.
  const notice = noticeOf(rule, source, { ...settings, external_url: "", quote_errors: seesContent }, now);
  const silencedBy = silences.matching(alert.labels, now).map(({ id }) => id);
  return {
    fingerprint,
    labels,
    row,
    state: state === "firing" && silencedBy.length > 0 ? "silenced" : state,
    since: iso(since),
    summary: notice.summary,
    text: textOf(notice),
    likely_cause: notice.likelyCause ?? null,
    impact: notice.impact ?? null,
    top_problem: notice.topProblem ?? null,
    links: notice.links,
    silenced_by: silencedBy,
    receivers: receiversOf(settings, alert.labels).map((name) => {
      const told = episode?.told[name];
      return { name, notified_at: told?.status === "firing" ? iso(told.at) : null };
    }),
  };
}

function alertOf(rule: Rule, instances: AlertInstance[], at: number | undefined, error: string | undefined): Alert {
  const { id, title, description, severity, advice, measure, unit, minutes, sql, suppressedBy, dashboard, link } = rule;
  const rows = error === undefined ? instances.flatMap(({ state, row }) => (state === "pending" ? [] : [row])) : [];
  const worst = (["firing", "silenced", "pending"] as const).find((each) =>
    instances.some(({ state }) => state === each),
  );
  return {
    ...{ id, title, description, severity, advice, measure, unit, minutes, sql, suppressedBy, dashboard, link },
    origin: rule.origin,
    for_ms: rule.forMs,
    runbook_url: rule.runbookUrl,
    evaluated_at: isoOrNull(at),
    state: error !== undefined ? "unknown" : rows.length > 0 ? "firing" : "ok",
    status: error !== undefined ? "unknown" : (worst ?? "ok"),
    rows,
    instances,
    error,
  };
}

function whyUnknown(
  result: RuleResult | undefined,
  { isBlind, settings }: AlertingView,
  now: number,
  mayQuote: boolean,
): string | undefined {
  if (isBlind) return "ClickHouse is not answering";
  if (!result) return "the rule has not been evaluated yet, or its result cannot be read";
  if (!isRecent(result, settings.interval, now)) return `no collector has evaluated the rule since ${iso(result.at)}`;
  // The error of a query can quote the text that it failed on.
  return mayQuote || result.error === undefined ? result.error : `the rule's query failed: ${HIDDEN}`;
}

export function currentAlerts(view: AlertingView, now: number, seesContent = true): AlertList {
  const { rules, snapshot, blind, settings } = view;
  const results = new Map(Object.entries(snapshot?.results ?? {}));
  const active = new Map(Object.entries({ ...snapshot?.alerts.active, ...blind.active }));
  const episodes = new Map(
    [...(snapshot?.alerts.episodes ?? []), ...blind.episodes].map((each) => [each.fingerprint, each]),
  );
  const alerts = rules.map((rule) => {
    const instances = (active.get(rule.id) ?? []).map((alert) =>
      instanceOf(rule, alert, episodes.get(alert.fingerprint), view, now, seesContent),
    );
    const result = results.get(rule.id);
    if (rule.id === BLIND && (instances.length > 0 || !view.isBlind)) return alertOf(rule, instances, now, undefined);
    return alertOf(rule, instances, result?.at, whyUnknown(result, view, now, seesContent || rule.origin !== "own"));
  });
  const times = [...results.values()].map(({ at }) => at);
  return {
    at: iso(times.length > 0 ? Math.max(...times) : now),
    interval_ms: settings.interval,
    evaluator: snapshot?.evaluator ?? null,
    alerts,
  };
}

/** Runs the built-in rules for another moment. The user's own rules read the clock themselves, so they cannot be. */
export async function alertsAt(rules: Rule[], settings: AlertingSettings, at: number, sql: Sql): Promise<AlertList> {
  const evaluation = new Evaluation(rules, at, sql);
  const alerts: Alert[] = [];
  for (const rule of rules.filter(({ origin }) => origin === "built-in")) {
    const outcome = await evaluation.outcomeOf(rule);
    if (outcome.kind === "failed" && outcome.isOutage) throw outcome.error;
    const samples = outcome.kind === "answered" ? outcome.samples : [];
    const instances = advance([], samples, { forMs: 0, keepFiringMs: 0 }, at).alerts.map((alert) =>
      instanceOf(rule, alert, undefined, { settings, silences: { matching: () => [] } }, at),
    );
    alerts.push(alertOf(rule, instances, at, reasonOf(outcome)));
  }
  return { at: iso(at), interval_ms: settings.interval, evaluator: null, alerts };
}

export const receiverStatuses = ({ settings, deliveries }: AlertingView): ReceiverStatus[] =>
  Object.entries(settings.receivers).map(([name, receiver]) => {
    const { deliveredAt, failedAt, error, failures = 0, waiting = 0, retryAt } = deliveries[name] ?? {};
    const isFailing = (failedAt ?? 0) > (deliveredAt ?? 0);
    return {
      name,
      type: receiver.type,
      heartbeat: isHeartbeat(receiver),
      state: isFailing ? "failing" : deliveredAt ? "ok" : "unused",
      delivered_at: isoOrNull(deliveredAt),
      failed_at: isoOrNull(failedAt),
      error: error ?? null,
      failures,
      waiting,
      retry_at: isoOrNull(waiting > 0 ? retryAt : undefined),
    };
  });
