import type { Episode } from "./alert-set.ts";
import { validityMs } from "./receivers/alertmanager.ts";
import type { AlertingSettings } from "./settings.ts";

/**
 * The firing alerts that an Alertmanager knows. It resolves what is not sent again, so a collector that restarts while
 * ClickHouse is down goes on sending these. They hold no row and no explanation, which can quote stored text.
 */
export interface RememberedAlerts {
  at: number;
  alerts: Pick<Episode, "fingerprint" | "labels" | "startsAt">[];
}

/** `at` is rounded down to this, so that the file is not written every second. */
const PRECISION_MS = 30_000;

export function remember(
  episodes: Episode[],
  { receivers }: AlertingSettings,
  now: number,
): RememberedAlerts | undefined {
  const alerts = episodes
    .filter(({ endsAt }) => endsAt === undefined)
    .filter(({ told }) => Object.keys(told).some((name) => receivers[name]?.type === "alertmanager"))
    .map(({ fingerprint, labels, startsAt }) => ({ fingerprint, labels, startsAt }));
  return alerts.length > 0 ? { at: now - (now % PRECISION_MS), alerts } : undefined;
}

/** What Alertmanager has resolved by now is dropped, because it may have ended and would page anew. */
export function recall(saved: RememberedAlerts | undefined, settings: AlertingSettings, now: number): Episode[] {
  if (!saved || now - saved.at > validityMs(settings.interval)) return [];
  const names = Object.entries(settings.receivers).flatMap(([name, { type }]) => (type === "alertmanager" ? name : []));
  return saved.alerts.map((alert) => ({
    ...alert,
    row: {},
    group: alert.fingerprint,
    groupStartsAt: alert.startsAt,
    told: Object.fromEntries(names.map((name) => [name, { status: "attempted", at: saved.at }])),
  }));
}
