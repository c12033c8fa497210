import type { Episode, Told } from "./alert-set.ts";
import type { Notice } from "./notice.ts";
import type { Delivery } from "./post.ts";
import type { Receiver } from "./receivers/receiver.ts";

/** How the deliveries to one receiver are going. Times are epoch milliseconds. */
export interface DeliveryStatus {
  deliveredAt?: number;
  /** The last failure, which stays after the receiver has recovered. */
  failedAt?: number;
  error?: string;
  /** How many requests in a row have failed. */
  failures: number;
  /** How many alerts wait to be sent. */
  waiting: number;
  retryAt?: number;
}

export interface NotifierOptions {
  name: string;
  receiver: Receiver;
  repeatMs: number;
  /** The episodes that are routed to this receiver, or that it has been told of. */
  episodes(): Episode[];
  /** Whether the episode is silenced, is no longer routed here, or is waiting for its likely cause. */
  isHeld(episode: Episode, now: number): boolean;
  noticeOf(episode: Episode, now: number): Notice;
  post(body: unknown): Promise<Delivery>;
  /** `isNews` is false if the request only repeated what the receiver knew. */
  onAttempt(delivery: Delivery, isNews: boolean): void;
}

const FIRST_BACKOFF_MS = 1000;
const MAX_BACKOFF_MS = 60_000;
const MAX_RETRY_AFTER_MS = 900_000;
/** A refusal needs a person, but that person may fix the receiver's side and never restart the collector. */
const REJECTED_RETRY_MS = 300_000;
/** `sendDue` is called about once a second, so without this a repeat would drift later each time. */
const EARLY_MS = 500;

/** The end is sent even during a silence, so that no incident stays open at a receiver that knows of the start. */
export function reasonToSend(
  { endsAt }: Episode,
  told: Told | undefined,
  { isHeld, repeatMs, now }: { isHeld: boolean; repeatMs: number; now: number },
): "started" | "repeat" | "ended" | undefined {
  if (endsAt !== undefined) return told && told.status !== "resolved" ? "ended" : undefined;
  if (isHeld) return undefined;
  if (told?.status !== "firing") return "started";
  return now - told.at + EARLY_MS >= repeatMs ? "repeat" : undefined;
}

const urgency = ({ status, labels }: Notice): number =>
  status === "resolved" ? 2 : labels.severity === "page" ? 0 : 1;

/**
 * Keeps one receiver up to date. It has no queue: each request is built from the difference between the alerts and what
 * the receiver has been told. So a retry is never stale, and nothing is lost with a restart.
 */
export class Notifier {
  status: DeliveryStatus = { failures: 0, waiting: 0 };
  readonly #options: NotifierOptions;
  /** A message that is refused must not hold up the others. */
  readonly #rejectedUntil = new WeakMap<Episode, number>();
  #notBefore = 0;
  #sending: Promise<void> | undefined;

  constructor(options: NotifierOptions) {
    this.#options = options;
  }

  /** Sends what is due, unless the receiver must be left alone for now. Resolves when there is no more to send. */
  sendDue(): Promise<void> {
    this.#sending ??= this.#sendAll().finally(() => (this.#sending = undefined));
    return this.#sending;
  }

  async #sendAll(): Promise<void> {
    while (await this.#sendNext(Date.now()));
  }

  async #sendNext(now: number): Promise<boolean> {
    const { name, receiver, repeatMs, episodes, isHeld, noticeOf, post, onAttempt } = this.#options;
    const all = episodes();
    const reasonFor = (episode: Episode) =>
      reasonToSend(episode, episode.told[name], { isHeld: isHeld(episode, now), repeatMs, now });
    const owed = all.filter(reasonFor);
    this.status.waiting = owed.length;
    const due = owed.filter((episode) => (this.#rejectedUntil.get(episode) ?? 0) <= now);
    if (due.length === 0 || now < this.#notBefore) return false;

    // An episode can end during the request, so its notice says what was sent.
    const sources = new Map(due.map((episode) => [noticeOf(episode, now), episode]));
    const notices = [...sources.keys()].sort((a, b) => urgency(a) - urgency(b)) as [Notice, ...Notice[]];
    const firing = all.filter((each) => each.endsAt === undefined && (each.told[name] || !isHeld(each, now)));
    const { covers, body } = receiver.message(
      notices,
      firing.map((episode) => noticeOf(episode, now)),
      now,
    );
    const covered = covers.map((notice) => ({ episode: sources.get(notice) as Episode, status: notice.status }));
    const isNews = covered.some(({ episode }) => reasonFor(episode) !== "repeat");

    for (const { episode } of covered) episode.told[name] ??= { status: "attempted", at: now };
    const delivery: Delivery = body === undefined ? { outcome: "delivered" } : await post(body);
    for (const { episode, status } of covered) {
      if (delivery.outcome === "delivered") episode.told[name] = { status, at: now };
      if (delivery.outcome === "rejected") this.#rejectedUntil.set(episode, Date.now() + REJECTED_RETRY_MS);
    }
    if (body === undefined) return true;
    this.#noteResult(delivery, covered.length, Date.now());
    onAttempt(delivery, isNews);
    return true;
  }

  #noteResult(delivery: Delivery, alerts: number, now: number): void {
    const { status } = this;
    this.#notBefore = now + this.#options.receiver.gapMs;
    if (delivery.outcome === "delivered") {
      this.status = { ...status, deliveredAt: now, failures: 0, waiting: status.waiting - alerts, retryAt: undefined };
      return;
    }
    if (delivery.outcome === "failed") {
      const backoff = Math.min(FIRST_BACKOFF_MS * 2 ** status.failures, MAX_BACKOFF_MS);
      this.#notBefore = now + Math.max(backoff, Math.min(delivery.retryAfterMs ?? 0, MAX_RETRY_AFTER_MS));
    }
    const retryAt = delivery.outcome === "failed" ? this.#notBefore : now + REJECTED_RETRY_MS;
    this.status = { ...status, failedAt: now, error: delivery.error, failures: status.failures + 1, retryAt };
  }
}
