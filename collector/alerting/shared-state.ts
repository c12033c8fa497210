import { insertAlertEvents } from "../../src/store/alert-events.ts";
import { msSinceErasure } from "../../src/store/changed-runs.ts";
import { State } from "../../src/store/state.ts";
import type { Storage } from "../../src/store/storage.ts";
import type { AlertSet, SavedAlerts } from "./alert-set.ts";
import type { RuleResult } from "./evaluator.ts";
import type { DeliveryStatus } from "./notifier.ts";

/** All that the evaluating collector knows. The other collectors show it, and the next to evaluate starts from it. */
export interface Snapshot {
  evaluator: string;
  results: Record<string, RuleResult>;
  alerts: SavedAlerts;
  deliveries: Record<string, DeliveryStatus>;
}

const KEY = "snapshot";

/** What alerting keeps in ClickHouse, apart from the silences. */
export class SharedState {
  readonly #storage: Storage;

  constructor(storage: Storage) {
    this.#storage = storage;
  }

  lease(): Promise<State<string>> {
    return this.#state("alerting-lease");
  }

  async load(): Promise<Snapshot | undefined> {
    return (await (await this.#state<Snapshot>("alerting")).get(KEY))?.value;
  }

  /** It is one row, so a reader never sees half of a change. */
  async save(snapshot: Snapshot): Promise<void> {
    await (await this.#state<Snapshot>("alerting")).set(KEY, snapshot, snapshot.evaluator);
  }

  async storeEvents(alerts: AlertSet): Promise<void> {
    const events = [...alerts.events];
    await insertAlertEvents(await this.#storage.database(), events);
    alerts.noteStored(events);
  }

  async msSinceErasure(): Promise<number> {
    return msSinceErasure(await this.#storage.database());
  }

  async #state<Value>(name: string): Promise<State<Value>> {
    return new State(await this.#storage.database(), { name, keepsHistory: false });
  }
}
