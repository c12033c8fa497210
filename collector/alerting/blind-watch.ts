import { AlertSet, type SavedAlerts } from "./alert-set.ts";
import { type Labels, ruleLabels } from "./labels.ts";
import { BLIND, type Rule } from "./rules.ts";
import type { AlertingSettings } from "./settings.ts";

const INTERVALS = 3;
/** With a very short interval, one slow query must not page. The first answer also waits for the migration. */
const MIN_WAIT_MS = { atStart: 15_000, later: 5000 };

export interface Contact {
  /** Since when a question to ClickHouse has been without an answer. */
  silentSince: number;
  /** `unknown` until ClickHouse has first answered. */
  role: "evaluator" | "follower" | "unknown";
  /** Why ClickHouse does not answer, if the health checks know. */
  cause?: string;
  /** The same receivers hear of the outage from another project. */
  isReported?: boolean;
}

/** Raises `runlight-blind`. Collectors cannot agree on anything without ClickHouse, so each has this alert of its own. */
export class BlindWatch {
  readonly alerts: AlertSet;
  readonly labels: Labels;
  /** True even if the rule is turned off. */
  isBlind = false;
  readonly #rule: Rule | undefined;
  readonly #interval: number;

  constructor(rules: Rule[], settings: AlertingSettings, saved?: SavedAlerts) {
    this.#rule = rules.find(({ id }) => id === BLIND);
    this.#interval = settings.interval;
    this.labels = ruleLabels(this.#rule ?? { id: BLIND, severity: "page" });
    this.alerts = new AlertSet(settings, saved);
  }

  check({ silentSince, role, cause, isReported }: Contact, now: number): void {
    const silentMs = now - silentSince;
    const wait = Math.max(INTERVALS * this.#interval, role === "unknown" ? MIN_WAIT_MS.atStart : MIN_WAIT_MS.later);
    this.isBlind = silentMs >= wait;
    if (!this.#rule) return;

    // The evaluator has probably sent the page, so a follower waits twice as long and a short outage pages once.
    const fires = !isReported && silentMs >= (role === "follower" ? 2 * wait : wait);
    // A request that is still waiting proves nothing, and a page that was sent before a restart must not end for it.
    const isUnsure = role === "unknown" || silentMs > MIN_WAIT_MS.later;
    const sample = { labels: this.labels, row: { value: silentMs } };
    this.alerts.apply(this.#rule, fires ? [sample] : isUnsure ? "unknown" : [], now);
    if (fires) for (const episode of this.alerts.episodes) episode.explanation = { likelyCause: cause };
  }
}
