import type { AlertEvent } from "../../src/store/alert-events.ts";
import type { Sample } from "./labels.ts";
import { routeIndex } from "./routing.ts";
import type { Rule } from "./rules.ts";
import type { AlertingSettings } from "./settings.ts";
import { type ActiveAlert, advance } from "./state-machine.ts";

/** The parameters of a list of runs. */
export type Query = Record<string, string | string[] | undefined>;

/** The affected runs, and the filter that lists exactly them. */
export interface Impact {
  runs: number;
  /** 0 if no run names its user. */
  users: number;
  query: Query;
}

/** What is known about an alert beyond its row. Each field is absent if it is unknown. */
export interface Explanation {
  likelyCause?: string;
  problem?: { id: string; title: string; label: string };
  /** The impact in the last `minutes`. That of the incident is better, if there is one. */
  impact?: Impact & { minutes: number };
  incident?: {
    /** Epoch milliseconds. */
    onset: number;
    /** False if no healthy time was seen before the onset, so that it may have begun earlier. */
    isOnsetKnown: boolean;
    failedShare?: number;
    impact?: Impact;
  };
}

/** `attempted` means that a request was made which may or may not have arrived. */
export interface Told {
  status: "attempted" | "firing" | "resolved";
  at: number;
}

/** One alert from when it fires until every receiver knows that it has ended. */
export interface Episode extends Sample {
  fingerprint: string;
  startsAt: number;
  endsAt?: number;
  /** Alerts of one rule and route that start close together share a group, and so one incident in PagerDuty. */
  group: string;
  groupStartsAt: number;
  explanation?: Explanation;
  explainedAt?: number;
  /** By receiver. */
  told: Record<string, Told>;
}

export interface SavedAlerts {
  active: Record<string, ActiveAlert[]>;
  episodes: Episode[];
  /** Events that may not be in `alert_events` yet. */
  events: AlertEvent[];
}

const GROUP_INTERVALS = 10;
/** A receiver that is down for longer than this is not told of what ended before. */
const MAX_ENDED_MS = 86_400_000;
const MAX_UNSAVED_EVENTS = 10_000;

/** The alerts of several rules, with what each receiver has been told. It has no clock, and can be saved as JSON. */
export class AlertSet {
  readonly #settings: Pick<AlertingSettings, "interval" | "routes">;
  readonly #active: Map<string, ActiveAlert[]>;
  readonly #episodes: Map<string, Episode>;
  #events: AlertEvent[];

  constructor(settings: Pick<AlertingSettings, "interval" | "routes">, saved?: SavedAlerts) {
    this.#settings = settings;
    this.#active = new Map(Object.entries(saved?.active ?? {}));
    this.#episodes = new Map(saved?.episodes.map((episode) => [episode.fingerprint, episode]));
    this.#events = saved?.events ?? [];
  }

  get episodes(): Episode[] {
    return [...this.#episodes.values()];
  }

  get events(): readonly AlertEvent[] {
    return this.#events;
  }

  /** Nothing is pending or firing, and nothing remains to be sent or stored. */
  get isEmpty(): boolean {
    return this.#active.size + this.#episodes.size + this.#events.length === 0;
  }

  isFiring(ruleId: string): boolean {
    return this.#active.get(ruleId)?.some(({ state }) => state === "firing") ?? false;
  }

  save(): SavedAlerts {
    return { active: Object.fromEntries(this.#active), episodes: this.episodes, events: this.#events };
  }

  /** Returns the episodes that have started. */
  apply(rule: Pick<Rule, "id" | "forMs" | "keepFiringMs">, samples: Sample[] | "unknown", now: number): Episode[] {
    const { alerts, started, ended } = advance(this.#active.get(rule.id) ?? [], samples, rule, now);
    if (alerts.length > 0) this.#active.set(rule.id, alerts);
    else this.#active.delete(rule.id);
    for (const { fingerprint, row } of alerts) Object.assign(this.#episodes.get(fingerprint) ?? {}, { row });
    for (const { fingerprint } of ended) {
      const episode = this.#episodes.get(fingerprint);
      if (episode) this.#record(Object.assign(episode, { endsAt: now }));
    }
    return this.#start(rule.id, started, now);
  }

  /** Ends the alerts of the rules that have left the config, and forgets the episodes that need no more notifications. */
  prune(rules: Rule[], receivers: string[], now: number): void {
    for (const id of this.#active.keys())
      if (!rules.some((rule) => rule.id === id))
        this.apply({ id, forMs: 0, keepFiringMs: Number.NEGATIVE_INFINITY }, [], now);
    for (const { fingerprint, endsAt, told } of this.episodes) {
      const isOwed = Object.entries(told).some(
        ([name, { status }]) => status !== "resolved" && receivers.includes(name),
      );
      if (endsAt !== undefined && (!isOwed || now - endsAt > MAX_ENDED_MS)) this.#episodes.delete(fingerprint);
    }
  }

  noteStored(events: readonly AlertEvent[]): void {
    const stored = new Set(events);
    this.#events = this.#events.filter((event) => !stored.has(event));
  }

  #start(ruleId: string, alerts: ActiveAlert[], now: number): Episode[] {
    const { interval, routes } = this.#settings;
    const isOpen = ({ labels, endsAt, groupStartsAt }: Episode) =>
      labels.alertname === ruleId && endsAt === undefined && now - groupStartsAt <= GROUP_INTERVALS * interval;
    const groups = new Map(this.episodes.filter(isOpen).map((each) => [routeIndex(routes, each.labels), each]));

    return alerts.map(({ fingerprint, labels, row }) => {
      // A receiver that missed the last end must hear of this episode's end, under the group that it knows.
      const last = this.#episodes.get(fingerprint);
      const owed = Object.entries(last?.told ?? {}).filter(([, { status }]) => status !== "resolved");
      const told = Object.fromEntries(owed.map(([name, { at }]) => [name, { status: "attempted" as const, at }]));
      const route = routeIndex(routes, labels);
      const joined = owed.length > 0 ? last : groups.get(route);
      const { group, groupStartsAt } = joined ?? { group: this.#newGroup(fingerprint), groupStartsAt: now };
      const episode: Episode = { fingerprint, labels, row, startsAt: now, group, groupStartsAt, told };
      if (!groups.has(route) && owed.length === 0) groups.set(route, episode);
      this.#episodes.set(fingerprint, episode);
      this.#record(episode);
      return episode;
    });
  }

  /**
   * A key that other alerts still have would put the page into their incident, which may be acknowledged. The key holds
   * no time, so that PagerDuty merges what two collectors send for one alert.
   */
  #newGroup(fingerprint: string): string {
    const taken = new Set(this.episodes.filter((each) => each.fingerprint !== fingerprint).map(({ group }) => group));
    let group = fingerprint;
    for (let n = 2; taken.has(group); n++) group = `${fingerprint}-${n}`;
    return group;
  }

  #record({ fingerprint, labels, row, startsAt, endsAt }: Episode): void {
    if (this.#events.length >= MAX_UNSAVED_EVENTS) this.#events.shift();
    this.#events.push({
      at: endsAt ?? startsAt,
      alert: labels.alertname ?? "",
      fingerprint,
      state: endsAt === undefined ? "firing" : "resolved",
      labels,
      value: typeof row.value === "number" ? row.value : null,
      startedAt: startsAt,
    });
  }
}
