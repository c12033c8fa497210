import type { Logger } from "pino";
import type { Registry } from "prom-client";
import { errorMessage } from "../../src/input/errors.ts";
import { DEFAULT_PROJECT } from "../../src/input/project.ts";
import type { Sql } from "../../src/store/read-only-sql.ts";
import type { Storage } from "../../src/store/storage.ts";
import { errorName, serverErrorIn } from "../health/diagnose.ts";
import type { Health } from "../health/health.ts";
import { ApiError } from "../http/api-error.ts";
import type { FailureLog } from "../http/failure-log.ts";
import type { Activity } from "../runtime/activity.ts";
import { withChildSignal } from "../runtime/child-signal.ts";
import { coalesce } from "../runtime/coalesce.ts";
import { repeat } from "../runtime/repeat.ts";
import { waitAtMost } from "../runtime/wait-at-most.ts";
import { AlertSet, type Episode } from "./alert-set.ts";
import { BlindWatch } from "./blind-watch.ts";
import { Dispatcher } from "./dispatcher.ts";
import type { Outcome } from "./evaluation.ts";
import { Evaluator, type RuleResult } from "./evaluator.ts";
import { explain, forgetExplanations, isExplanationOld } from "./explain.ts";
import { IdleCheck } from "./idle-check.ts";
import { Lease } from "./lease.ts";
import type { LocalState } from "./local-state.ts";
import { type AlertingMetrics, createAlertingMetrics } from "./metrics.ts";
import { recall, remember } from "./remembered-alerts.ts";
import { ResultCache } from "./result-cache.ts";
import { type Rule, type RuleSettings, rulesOf } from "./rules.ts";
import { SharedState, type Snapshot } from "./shared-state.ts";
import { Silences } from "./silences.ts";
import { type AlertingView, canPage } from "./status.ts";

export interface AlertingOptions {
  config: RuleSettings;
  storage: Storage;
  local: LocalState;
  health: Health;
  registry: Registry;
  log: Logger;
  failures: FailureLog;
  /** The collector's own address, which links use if the config has no `external_url`. */
  url: string;
  /** When a caller last waited for its runs to be stored. Such a caller expects the alerts to know of them. */
  flushedAt(): number;
  /** Absent if the installation has only one. */
  project?: string;
  /** With this, alerting rests while no alert can start or end. */
  activity?: Activity;
  /** The alerting of `default`, if it has the same receivers. An outage of ClickHouse then pages once for all. */
  sharesReceiversWith?: Alerting;
}

/** What the collector has while it holds the lease. */
interface Term {
  alerts: AlertSet;
  results: Map<string, RuleResult>;
  evaluator: Evaluator;
  cache: ResultCache;
  /** The count of activity when an evaluation last began with an empty cache. */
  seenActivity?: number;
  timer?: NodeJS.Timeout;
}

const TICK_MS = 1000;
/** A new alert waits at most this long for its likely cause. */
export const EXPLANATION_WAIT_MS = 8000;
const READ_WAIT_MS = 5000;
const EVALUATION_WAIT_MS = 25_000;
const STOP_WAIT_MS = 2000;

/** Connects the lease, the evaluator, the silences and the receivers of one collector. */
export class Alerting {
  readonly rules: Rule[];
  readonly projectLabel: string | undefined;
  readonly silences: Silences;
  readonly dispatcher: Dispatcher;
  readonly #options: AlertingOptions;
  readonly #shared: SharedState;
  readonly #lease: Lease;
  readonly #blind: BlindWatch;
  readonly #idle: IdleCheck;
  readonly #metrics: AlertingMetrics;
  readonly #stopping = new AbortController();
  /** New alerts that wait for their likely cause, and for the check that they are ours to send. */
  readonly #waiting = new WeakSet<Episode>();
  /** Stops the loops. It is absent before the start, and during a rest. */
  #loops: AbortController | undefined;
  #isResting = false;
  /** When the last rest ended. */
  #wokeAt = 0;
  #nextActivity: Promise<void> | undefined;
  #term: Term | undefined;
  /** The alerts that fired before the restart. They are dropped when ClickHouse first answers. */
  #remembered: Episode[];
  #hasAnswered = false;
  #unansweredSince: number | undefined;
  #isSaveFailing = false;

  constructor(options: AlertingOptions) {
    const { config, storage, local, registry, log, url, project } = options;
    const settings = config.alerting;
    this.#options = options;
    this.projectLabel = project === DEFAULT_PROJECT ? undefined : project;
    this.rules = rulesOf(config, this.projectLabel);
    this.#idle = new IdleCheck(config, storage.sql);
    this.silences = new Silences(storage);
    this.silences.known = local.saved.silences ?? [];
    this.#shared = new SharedState(storage);
    this.#lease = new Lease(local.collectorName, settings.interval);
    this.#blind = new BlindWatch(this.rules, settings, local.saved.blind);
    this.#remembered = recall(local.saved.firing, settings, Date.now());
    const episodes = () => [...this.#blind.alerts.episodes, ...(this.#term?.alerts.episodes ?? [])];
    this.dispatcher = new Dispatcher({
      settings,
      rules: this.rules,
      project: this.projectLabel,
      consoleUrl: (settings.external_url ?? url).replace(/\/?$/, "/") + (project ? `?project=${project}` : ""),
      log,
      episodes,
      // After a usual start, the stored alerts are at hand sooner, and they have their whole text.
      remembered: () => (Date.now() - (this.#unansweredSince ?? Date.now()) > READ_WAIT_MS ? this.#remembered : []),
      isHeld: (episode, now) => this.#waiting.has(episode) || this.silences.matching(episode.labels, now).length > 0,
      isWorking: (now) => this.#isWorking(now),
      onAttempt: (receiver, { outcome }, isNews) => {
        this.#metrics.notifications.inc({ receiver, outcome });
        if (isNews || outcome !== "delivered") void this.#save();
      },
    });
    const source = {
      episodes,
      isEvaluator: () => this.#term !== undefined,
      deliveries: () => this.dispatcher.statuses,
    };
    this.#metrics = createAlertingMetrics(
      registry,
      this.rules.map(({ id }) => id),
      source,
    );
  }

  start(): void {
    const { config, log, url, activity, sharesReceiversWith } = this.#options;
    if (Object.keys(config.alerting.receivers).length > 0 && !sharesReceiversWith && !config.alerting.external_url)
      log.info(
        `notifications link to ${url}: if people open the console at another address, set alerting.external_url`,
      );
    if (activity && !this.#idle.isNeverIdle) this.#restUntilActivity(0);
    else this.#wake();
  }

  /** Whether ClickHouse has left a question unanswered for a while, or has only just come back from that. */
  get isCutOff(): boolean {
    const silentMs = Date.now() - (this.#unansweredSince ?? Date.now());
    return silentMs > READ_WAIT_MS || this.#blind.alerts.episodes.length > 0;
  }

  /** Hands the lease back, so that another collector takes over at once. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    this.#loops?.abort();
    // At rest it has no lease, and nothing to send or save.
    if (this.#isResting && !this.#term) return this.dispatcher.stop();
    clearTimeout(this.#term?.timer);
    this.#term?.evaluator.stop();
    await waitAtMost(
      STOP_WAIT_MS,
      this.dispatcher.sendDue().catch(() => {}),
    );
    this.dispatcher.stop();
    const handOver = async () => {
      await Promise.all([this.#poll(), this.#save()]);
      if (this.#term) await this.#lease.release(await this.#shared.lease());
    };
    await waitAtMost(
      STOP_WAIT_MS,
      handOver().catch(() => {}),
    );
  }

  /** The last results, which the evaluator has in memory and the other collectors read from ClickHouse. */
  async view({ afterFlush = false } = {}): Promise<AlertingView> {
    if (this.#isResting) this.#wake();
    const read = async () => {
      if (!this.#hasAnswered) await this.#poll();
      if (!this.#term) return (await Promise.all([this.#shared.load(), this.silences.read()]))[0];
    };
    const stored = this.#blind.isBlind
      ? undefined
      : await waitAtMost(
          READ_WAIT_MS,
          read().catch(() => undefined),
        );
    if (afterFlush && !this.#blind.isBlind) await waitAtMost(EVALUATION_WAIT_MS, this.#catchUp());
    return {
      rules: this.rules,
      settings: this.#options.config.alerting,
      snapshot: this.#term ? this.#snapshotOf(this.#term) : stored,
      blind: this.#blind.alerts.save(),
      isBlind: this.#blind.isBlind,
      silences: this.silences,
      deliveries: this.#term || !stored ? this.dispatcher.statuses : stored.deliveries,
    };
  }

  #wake(): void {
    if (this.#loops || this.#stopping.signal.aborted) return;
    if (this.#isResting) this.#wokeAt = Date.now();
    this.#isResting = false;
    this.#loops = new AbortController();
    const { signal } = this.#loops;
    const { log } = this.#options;
    void repeat("renewing the lease of alerting", this.#lease.renewalMs, this.#poll, signal, log);
    void repeat("sending notifications", TICK_MS, async () => this.#tick(), signal, log);
  }

  #restUntilActivity(seen: number): void {
    this.#isResting = true;
    this.#hasAnswered = false;
    const loops = this.#loops;
    this.#loops = undefined;
    loops?.abort();
    // A request for the alerts can end a rest with no activity, and the earlier wait is then still good.
    this.#nextActivity ??= this.#options.activity?.after(seen, this.#stopping.signal).then(() => {
      this.#nextActivity = undefined;
      this.#wake();
    });
  }

  /**
   * Only the evaluator can tell that nothing is left to watch. It gives up the lease as it rests, so every other collector
   * that is awake gets its turn to find the same, and until then it can take over.
   */
  async #restIfIdle(term: Term, evaluatedAt: number): Promise<void> {
    const { activity } = this.#options;
    const isAnswered = ({ id, origin }: Rule) => {
      const result = term.results.get(id);
      return origin === "internal" || (result && result.at >= evaluatedAt && result.error === undefined);
    };
    const isClear = () =>
      term === this.#term && term.alerts.isEmpty && this.#blind.alerts.isEmpty && this.rules.every(isAnswered);
    if (!activity || !isClear() || (await this.#idle.canStartAlert(evaluatedAt))) return;
    // A result may be older than the last run, and then the next evaluation decides.
    if (term.seenActivity !== activity.count) return term.cache.clear();
    await this.#save();
    if (term.seenActivity !== activity.count || !isClear()) return;
    this.#restUntilActivity(activity.count);
    await this.#poll();
  }

  #tick(): void {
    const { config, health, sharesReceiversWith } = this.#options;
    const now = Date.now();
    const since = Math.min(this.#unansweredSince ?? now, this.#term?.evaluator.failingSince ?? now);
    const role = this.#term ? "evaluator" : this.#hasAnswered ? "follower" : "unknown";
    const isReported = sharesReceiversWith?.isCutOff;
    this.#blind.check({ silentSince: since, role, cause: health.blocking[0]?.message, isReported }, now);
    for (const alerts of [this.#blind.alerts, this.#term?.alerts])
      alerts?.prune(this.rules, Object.keys(config.alerting.receivers), now);
    this.#inBackground(this.dispatcher.sendDue());
    void this.#saveLocally();
  }

  /** Reads the silences, and takes, keeps or gives up the lease. It is also the test that ClickHouse is answering. */
  readonly #poll = coalesce(async () => {
    if (this.#stopping.signal.aborted) return;
    if (this.#isResting) return this.#handBack();
    this.#unansweredSince ??= Date.now();
    try {
      const [holds] = await Promise.all([this.#lease.hold(await this.#shared.lease()), this.silences.read()]);
      if (holds && !this.#term) this.#beginTerm(await this.#shared.load());
      if (!holds && this.#term) {
        this.#endTerm(this.#term);
        this.#options.log.info("another collector now evaluates the alert rules");
      }
    } catch (error) {
      // The health checks report the cause, and `runlight-blind` the effect.
      return this.#options.log.debug(`alerting cannot reach ClickHouse: ${errorMessage(error)}`);
    }
    this.#hasAnswered = true;
    this.#remembered = [];
    this.#unansweredSince = undefined;
    if (this.#blind.alerts.events.length > 0) void this.#save();
  });

  #beginTerm(snapshot: Snapshot | undefined): void {
    if (this.#stopping.signal.aborted) return;
    const { config, storage, local, log } = this.#options;
    const alerts = new AlertSet(config.alerting, snapshot?.alerts);
    const isConfigured = ([id]: [string, RuleResult]) => this.rules.some((rule) => rule.id === id);
    const results = new Map(Object.entries(snapshot?.results ?? {}).filter(isConfigured));
    const cache = new ResultCache(config.alerting.interval, this.#options.flushedAt);
    const evaluator = new Evaluator({
      rules: this.rules,
      sql: storage.sql,
      cache,
      alerts,
      results,
      onOutcome: (...outcome) => this.#noteOutcome(...outcome),
      onApplied: (started) => this.#inBackground(this.#announce(started)),
    });
    this.#term = { alerts, results, evaluator, cache };
    this.dispatcher.restore(snapshot?.deliveries ?? {});
    if (snapshot && snapshot.evaluator !== local.collectorName)
      log.info(`this collector now evaluates the alert rules, in place of ${snapshot.evaluator}`);
    // A new database has nothing to evaluate yet. Otherwise the rhythm of the last evaluator goes on.
    const last = Math.min(Date.now(), ...[...results.values()].map(({ at }) => at));
    this.#schedule(this.#term, last + config.alerting.interval);
  }

  #endTerm({ timer, evaluator }: Term): void {
    clearTimeout(timer);
    evaluator.stop();
    this.#term = undefined;
    this.dispatcher.restore({});
  }

  /** If the lease cannot be released, it expires. */
  async #handBack(): Promise<void> {
    this.#hasAnswered = false;
    this.#unansweredSince = undefined;
    if (!this.#term) return;
    this.#endTerm(this.#term);
    await this.#shared
      .lease()
      .then((state) => this.#lease.release(state))
      .catch(() => {});
  }

  #schedule(term: Term, at: number): void {
    term.timer = setTimeout(
      () => {
        const now = Date.now();
        this.#schedule(term, now + this.#options.config.alerting.interval);
        if (term.cache.isEmpty) term.seenActivity = this.#options.activity?.count;
        this.#inBackground(term.evaluator.evaluate(now).then(() => this.#restIfIdle(term, now)));
      },
      Math.max(0, at - Date.now()),
    );
  }

  /** Evaluates ahead of time if a rule has no result yet, none since the last flush, or an old one from before a rest. */
  readonly #catchUp = coalesce(async () => {
    const term = this.#term;
    const since = Math.max(this.#options.flushedAt(), this.#wokeAt - this.#options.config.alerting.interval);
    const isBehind = () =>
      this.rules.some(({ id, origin }) => origin !== "internal" && (term?.results.get(id)?.at ?? -1) < since);
    if (isBehind()) await term?.evaluator.idle();
    if (isBehind()) await term?.evaluator.evaluate(Date.now());
  });

  async #announce(started: Episode[]): Promise<void> {
    void this.#save();
    if (started.length > 0) {
      for (const episode of started) this.#waiting.add(episode);
      await waitAtMost(EXPLANATION_WAIT_MS, Promise.all([this.#explain(started), this.#poll()]));
      for (const episode of started) this.#waiting.delete(episode);
    }
    this.#inBackground(this.dispatcher.sendDue());
    await this.#followErasures();
    const now = Date.now();
    await this.#explain(this.#term?.alerts.episodes.filter((episode) => isExplanationOld(episode, now)) ?? []);
  }

  async #followErasures(): Promise<void> {
    const explained = this.#term?.alerts.episodes.filter(({ explanation }) => explanation) ?? [];
    if (explained.length === 0) return;
    // After an outage, which the poll reports, the next evaluation asks again.
    const ms = await this.#shared.msSinceErasure().catch(() => Number.POSITIVE_INFINITY);
    forgetExplanations(explained, Date.now() - ms);
  }

  async #explain(episodes: Episode[]): Promise<void> {
    if (episodes.length === 0) return;
    const { storage, config, failures } = this.#options;
    const sql: Sql = (text, parameters, purpose) =>
      withChildSignal(this.#stopping.signal, (signal) => storage.sql(text, parameters, purpose, signal));
    await explain(episodes, { rules: this.rules, sql, config }, Date.now()).catch((error) => {
      if (!this.#stopping.signal.aborted) failures.record("finding an alert's cause", ApiError.of(error));
    });
  }

  /** A bug here must not end the process, which also receives the spans. */
  #inBackground(work: Promise<void>): void {
    work.catch((error) => this.#options.failures.record("alerting", ApiError.of(error)));
  }

  #noteOutcome({ id }: Rule, outcome: Outcome, seconds: number): void {
    this.#metrics.seconds.inc({ rule: id }, seconds);
    if (outcome.kind !== "failed") return;
    this.#metrics.failures.inc({ rule: id });
    if (outcome.isOutage || this.#term?.results.get(id)?.failures) return;
    this.#options.log.warn({ rule: id }, `the alert rule ${id} failed: "runlight alerts" shows its error`);
  }

  #isWorking(now: number): boolean {
    const term = this.#term;
    if (!term || this.#blind.isBlind || term.evaluator.failingSince !== undefined) return false;
    return canPage(this.rules, term.results, this.#options.config.alerting.interval, now);
  }

  #snapshotOf({ alerts, results }: Term): Snapshot {
    return {
      evaluator: this.#options.local.collectorName,
      results: Object.fromEntries(results),
      alerts: alerts.save(),
      deliveries: this.dispatcher.statuses,
    };
  }

  #saveLocally(): Promise<void> {
    const { local, config } = this.#options;
    const now = Date.now();
    const silences = this.silences.matching(this.#blind.labels, now);
    const episodes = this.#term?.alerts.episodes ?? this.#remembered;
    const unsilenced = episodes.filter(({ labels }) => this.silences.matching(labels, now).length === 0);
    const firing = remember(unsilenced, config.alerting, now);
    return local.write({ blind: this.#blind.alerts.save(), silences, firing });
  }

  /** A failure holds up no notification. What is in memory is saved with the next change. */
  readonly #save = coalesce(async () => {
    const term = this.#term;
    await this.#saveLocally();
    try {
      // The snapshot holds the events that are not stored yet, so a crash between the two loses none and doubles none.
      if (term) await this.#shared.save(this.#snapshotOf(term));
      for (const alerts of [this.#blind.alerts, term?.alerts]) if (alerts) await this.#shared.storeEvents(alerts);
      await this.silences.deleteOld();
      this.#isSaveFailing = false;
    } catch (error) {
      const refusal = serverErrorIn(error);
      if (!refusal || this.#isSaveFailing) return;
      this.#isSaveFailing = true;
      this.#options.log.warn(
        `the alerts' state cannot be saved (${errorName(refusal)}), so a restart may repeat a page`,
      );
    }
  });
}
