import { randomUUID } from "node:crypto";
import type { Logger } from "pino";
import type { AuditEvent, AuditSubject } from "../../src/audit/event.ts";
import { cut } from "../alerting/notice.ts";
import { coalesce } from "../runtime/coalesce.ts";
import { waitAtMost } from "../runtime/wait-at-most.ts";

/** Queries come in bursts, so their events share an insert. A failed insert is tried again after this time too. */
const DELAY_MS = 5000;
const MAX_WAIT_MS = 2000;
/** Limits the memory that events take while ClickHouse accepts none. */
export const MAX_WAITING_CHARACTERS = 2 ** 23;
/** Past this, events are stored without the delay, so that a burst of long queries pushes no event out of the table. */
const BATCH_CHARACTERS = 2 ** 20;
/** ClickHouse's default `max_query_size`, so a query that can run is kept whole. */
const MAX_SQL_LENGTH = 2 ** 18;
const MAX_TEXT_LENGTH = 1000;

const sizeOf = (event: AuditEvent): number => JSON.stringify(event).length;

/** A failed request's subject is whatever its caller sent. */
const bounded = ({ targets, details, sql }: AuditSubject): AuditSubject => ({
  targets: targets?.map((target) => target && cut(target, MAX_TEXT_LENGTH)),
  details:
    details &&
    Object.fromEntries(
      Object.entries(details).map(([name, value]) => [
        name,
        typeof value === "string" ? cut(value, MAX_TEXT_LENGTH) : value,
      ]),
    ),
  sql: sql && cut(sql, MAX_SQL_LENGTH),
});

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
  #isFailing = false;

  constructor(insert: (events: AuditEvent[]) => Promise<void>, log: Pick<Logger, "warn">) {
    this.#insert = insert;
    this.#log = log;
  }

  record(given: Omit<AuditEvent, "id">): void {
    const event = { ...given, ...bounded(given), id: randomUUID() };
    if (this.#isStopped || this.#characters > MAX_WAITING_CHARACTERS) {
      this.#logInstead(event);
      return;
    }
    this.#waiting.push(event);
    this.#characters += sizeOf(event);
    if (this.#characters > BATCH_CHARACTERS && !this.#isFailing) void this.store();
    else this.#storeLater();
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
      this.#isFailing = false;
      for (const event of this.#waiting.splice(0, events.length)) this.#characters -= sizeOf(event);
    } catch {
      // The health checks report why ClickHouse refuses writes.
      this.#isFailing = true;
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
