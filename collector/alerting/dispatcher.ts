import { randomUUID } from "node:crypto";
import type { Logger } from "pino";
import { ALERTS_HREF } from "../../src/output/alert-links.ts";
import { withChildSignal } from "../runtime/child-signal.ts";
import type { Episode } from "./alert-set.ts";
import { fingerprintOf, ruleLabels } from "./labels.ts";
import { type Notice, noticeOf } from "./notice.ts";
import { type DeliveryStatus, Notifier } from "./notifier.ts";
import { type Delivery, post } from "./post.ts";
import type { Receiver } from "./receivers/receiver.ts";
import { createReceiver } from "./receivers/receivers.ts";
import { receiversOf } from "./routing.ts";
import { ownRule, type Rule } from "./rules.ts";
import { type AlertingSettings, isHeartbeat, type ReceiverSettings } from "./settings.ts";

export interface DispatcherOptions {
  settings: AlertingSettings;
  rules: Rule[];
  /** The label of the project, which `default` does not have. */
  project?: string;
  /** A link is this, followed by `#` and the page. */
  consoleUrl: string;
  log: Logger;
  episodes(): Episode[];
  /** Alerts from before a restart, which only an Alertmanager needs to hear of again. */
  remembered(): Episode[];
  isHeld(episode: Episode, now: number): boolean;
  /** Whether this collector is evaluating the rules, and can see the data. */
  isWorking(now: number): boolean;
  onAttempt(receiver: string, delivery: Delivery, isNews: boolean): void;
}

const HEARTBEAT = { alertname: "runlight-heartbeat", summary: "Runlight is evaluating its alert rules" };
const TEST = { alertname: "runlight-test", summary: "This is a test from Runlight, and nothing is wrong" };

/** Gives each receiver a notifier of its own, so that a slow one delays no other. */
export class Dispatcher {
  readonly #options: DispatcherOptions;
  readonly #receivers = new Map<string, { receiver: Receiver; notifier: Notifier }>();
  readonly #stopping = new AbortController();

  constructor(options: DispatcherOptions) {
    this.#options = options;
    for (const [name, settings] of Object.entries(options.settings.receivers)) this.#add(name, settings);
  }

  get statuses(): Record<string, DeliveryStatus> {
    return Object.fromEntries([...this.#receivers].map(([name, { notifier }]) => [name, notifier.status]));
  }

  /** Takes over the times and the last error. The back-off starts again, because the fault may have been fixed. */
  restore(statuses: Record<string, DeliveryStatus>): void {
    for (const [name, { notifier }] of this.#receivers)
      notifier.status = { ...statuses[name], failures: 0, waiting: 0, retryAt: undefined };
  }

  async sendDue(): Promise<void> {
    await Promise.all([...this.#receivers.values()].map(({ notifier }) => notifier.sendDue()));
  }

  /**
   * Sends a test alert, with no retry. Where it would stay open, it is resolved at once. Returns undefined if there is
   * no such receiver.
   */
  async test(name: string): Promise<Delivery | undefined> {
    const { receiver } = this.#receivers.get(name) ?? {};
    if (!receiver) return undefined;
    const now = Date.now();
    const notice = { ...this.#fixedNotice(TEST, now), group: randomUUID() };
    const delivery = await post(receiver, receiver.message([notice], [notice], now).body);
    if (delivery.outcome !== "delivered" || !receiver.keepsAlertsOpen) return delivery;
    return post(receiver, receiver.message([{ ...notice, status: "resolved", endsAt: Date.now() }], [], now).body);
  }

  stop(): void {
    this.#stopping.abort();
  }

  #add(name: string, own: ReceiverSettings): void {
    const { settings, consoleUrl, remembered, isHeld, isWorking } = this.#options;
    const episodes = () => [...this.#options.episodes(), ...(own.type === "alertmanager" ? remembered() : [])];
    const period = "heartbeat" in own && typeof own.heartbeat === "number" ? own.heartbeat : settings.interval;
    const repeatMs = isHeartbeat(own) || own.type === "alertmanager" ? period : settings.repeat;
    const receiver = createReceiver(own, { name, consoleUrl, repeatMs });
    const isRouted = ({ labels }: Episode) => receiversOf(settings, labels).includes(name);
    const beat = this.#fixedNotice(HEARTBEAT, Date.now());
    const beats: Episode[] = [{ ...beat, row: {}, groupStartsAt: beat.startsAt, told: {} }];

    const notifier: Notifier = new Notifier({
      name,
      receiver,
      repeatMs,
      ...(isHeartbeat(own)
        ? { episodes: () => (isWorking(Date.now()) ? beats : []), isHeld: () => false, noticeOf: () => beat }
        : {
            episodes: () => episodes().filter((episode) => Object.hasOwn(episode.told, name) || isRouted(episode)),
            // After a change of the routes, the old receiver is owed only the end.
            isHeld: (episode, now) => !isRouted(episode) || isHeld(episode, now),
            noticeOf: this.#noticeOf,
          }),
      post: (body) => withChildSignal(this.#stopping.signal, (signal) => post(receiver, body, signal)),
      onAttempt: (delivery, isNews) => this.#noteAttempt(name, delivery, isNews, notifier.status),
    });
    this.#receivers.set(name, { receiver, notifier });
  }

  readonly #noticeOf = (episode: Episode, now: number): Notice => {
    const { settings, rules, project, consoleUrl } = this.#options;
    const name = episode.labels.alertname ?? "";
    // The alerts of a rule that has left the config must still be resolved.
    const rule = rules.find(({ id }) => id === name) ?? ownRule({ name, severity: "ticket", for: 0, sql: "" }, 0);
    const notice = noticeOf({ ...rule, project }, episode, { ...settings, external_url: consoleUrl }, now);
    return { ...notice, summary: this.#withProject(notice.summary) };
  };

  /** Several projects can share a receiver, and a phone shows little more than the summary. */
  #withProject(summary: string): string {
    const { project } = this.#options;
    return project ? `[${project}] ${summary}` : summary;
  }

  #fixedNotice({ alertname, summary }: typeof TEST, startsAt: number): Notice {
    const labels = ruleLabels({ id: alertname, severity: "none", project: this.#options.project });
    const fingerprint = fingerprintOf(labels);
    const links = { runs: this.#options.consoleUrl + ALERTS_HREF };
    return {
      fingerprint,
      group: fingerprint,
      status: "firing",
      labels,
      startsAt,
      summary: this.#withProject(summary),
      links,
    };
  }

  #noteAttempt(name: string, delivery: Delivery, isNews: boolean, { failures }: DeliveryStatus): void {
    if (this.#stopping.signal.aborted) return;
    // The 1st, 2nd, 4th, 8th and so on are logged.
    if (delivery.outcome !== "delivered" && Number.isInteger(Math.log2(failures))) {
      const repeats = failures > 1 ? ` ${failures} times in a row` : "";
      const message = `a notification to the receiver ${name} failed${repeats}, and will be retried: ${delivery.error}`;
      this.#options.log.warn({ receiver: name }, message);
    }
    this.#options.onAttempt(name, delivery, isNews);
  }
}
