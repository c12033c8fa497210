/**
 * The life of a rule's alerts: absent, `pending`, `firing`, and absent again. It has no clock and runs no query.
 *
 *     const { alerts, started, ended } = advance(before, samplesOf(rule, result), rule, now);
 */
import { fingerprintOf, type Sample } from "./labels.ts";

export interface Timing {
  /** How long a row must be present without a break before its alert fires. */
  forMs: number;
  /** How long a row must be absent before its alert ends, so that a value near the threshold does not flap. */
  keepFiringMs: number;
}

/** Times are epoch milliseconds. `row` is the last row that the rule returned for the alert. */
export interface ActiveAlert extends Sample {
  fingerprint: string;
  state: "pending" | "firing";
  /** When it entered its state. */
  since: number;
  /** When the rule last returned its row, or could not tell. */
  seenAt: number;
}

export interface Transition {
  alerts: ActiveAlert[];
  /** Those of `alerts` that have begun to fire. */
  started: ActiveAlert[];
  /** The alerts that were firing and are now resolved. */
  ended: ActiveAlert[];
}

/** Evaluations are never exactly an interval apart. Without this, a wait of one interval would often take two. */
const JITTER_MS = 250;

/** With `unknown`, the rule failed or was suppressed, and no alert starts or ends. */
export function advance(
  before: readonly ActiveAlert[],
  samples: readonly Sample[] | "unknown",
  { forMs, keepFiringMs }: Timing,
  now: number,
): Transition {
  if (samples === "unknown")
    return { alerts: before.map((alert) => ({ ...alert, seenAt: now })), started: [], ended: [] };

  const hasPassed = (start: number, ms: number) => now - start + JITTER_MS >= ms;
  const known = new Map(before.map((alert) => [alert.fingerprint, alert]));
  const alerts = new Map<string, ActiveAlert>();
  const started: ActiveAlert[] = [];
  for (const { labels, row } of samples) {
    const fingerprint = fingerprintOf(labels);
    // Of several rows with the same labels, the first counts.
    if (alerts.has(fingerprint)) continue;
    const { state = "pending", since = now } = known.get(fingerprint) ?? {};
    const alert: ActiveAlert = { fingerprint, labels, row, state, since, seenAt: now };
    if (state === "pending" && hasPassed(since, forMs))
      started.push(Object.assign(alert, { state: "firing", since: now }));
    alerts.set(fingerprint, alert);
  }

  const absent = before.filter(({ fingerprint, state }) => state === "firing" && !alerts.has(fingerprint));
  const hasEnded = ({ seenAt }: ActiveAlert) => hasPassed(seenAt, keepFiringMs);
  return {
    alerts: [...alerts.values(), ...absent.filter((alert) => !hasEnded(alert))],
    started,
    ended: absent.filter(hasEnded),
  };
}
