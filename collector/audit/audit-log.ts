import { randomUUID } from "node:crypto";
import type { Logger } from "pino";
import type { AuditEvent } from "../../src/audit/event.ts";
import { coalesce } from "../runtime/coalesce.ts";
import { waitAtMost } from "../runtime/wait-at-most.ts";

/** Queries come in bursts, so their events share an insert. A failed insert is tried again after this time too. */
const DELAY_MS = 5000;
const MAX_WAIT_MS = 2000;
/** Limits the memory that events take while ClickHouse accepts none. */
export const MAX_WAITING_CHARACTERS = 2 ** 23;

const sizeOf = (event: AuditEvent): number => JSON.stringify(event).length;

/**
 * Stores one project's audit events. A request never fails for want of its event, because people must be able to query
 * and to delete while ClickHouse's disk is full. An event that cannot be stored goes to the collector's log instead.
 */
export class AuditLog {
  readonly #insert: (events: AuditEvent[]) => Promise<void>;
  readonly #log: Pick<Logger, "warn">;
  readonly #waiting: AuditEvent[] = [];
  #characters = 0;
  #timer: NodeJS.Timeout | undefined;
  #isStopped = false;

  constructor(insert: (events: AuditEvent[]) => Promise<void>, log: Pick<Logger, "warn">) {
    this.#insert = insert;
    this.#log = log;
  }

  record(given: Omit<AuditEvent, "id">): void {
    const event = { ...given, id: randomUUID() };
    if (this.#isStopped || this.#characters > MAX_WAITING_CHARACTERS) {
      this.#logInstead(event);
      return;
    }
    this.#waiting.push(event);
    this.#characters += sizeOf(event);
    this.#storeLater();
  }

  /** Stores what has been recorded. It never rejects, and waits only briefly for a ClickHouse that is slow. */
  flush(): Promise<void> {
    return waitAtMost(MAX_WAIT_MS, this.store());
  }

  /** Like `flush`, but it waits for as long as the insert takes. */
  readonly store = coalesce(async () => {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const events = [...this.#waiting];
    if (events.length === 0) return;
    try {
      await this.#insert(events);
      for (const event of this.#waiting.splice(0, events.length)) this.#characters -= sizeOf(event);
    } catch {
      // The health checks report why ClickHouse refuses writes.
      this.#storeLater();
    }
  });

  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.flush();
    for (const event of this.#waiting.splice(0)) this.#logInstead(event);
  }

  #storeLater(): void {
    if (!this.#isStopped) this.#timer ??= setTimeout(this.store, DELAY_MS).unref();
  }

  /** The SQL is left out, because it still has its values. */
  #logInstead({ sql, at, ...event }: AuditEvent): void {
    const audit = { ...event, at: new Date(at).toISOString() };
    this.#log.warn({ audit }, `an audit event was not stored: ${event.action} by ${event.caller} (${event.outcome})`);
  }
}
