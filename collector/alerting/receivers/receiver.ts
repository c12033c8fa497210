import type { Notice } from "../notice.ts";

/** One request. Without a `body`, the notices need none. */
export interface Message {
  covers: Notice[];
  body?: unknown;
}

export interface ReceiverContext {
  name: string;
  /** The console's address. It ends with a slash, or with the query that chooses the project. */
  consoleUrl: string;
  /** How long it takes until a firing alert is sent again. */
  repeatMs: number;
}

/** Turns alerts into requests for one kind of service. Sending and retrying are the notifier's job. */
export interface Receiver {
  url: string;
  headers?: Record<string, string>;
  /** The least time between two requests, which keeps to the service's rate limit. */
  gapMs: number;
  /** An alert stays open there until it is resolved, so a test alert must be resolved too. */
  keepsAlertsOpen?: boolean;
  /**
   * Returns the next request, which must cover the first of `due`. What it leaves is offered again. `firing` holds
   * every alert that this receiver knows to be firing, or is about to.
   */
  message(due: [Notice, ...Notice[]], firing: Notice[], now: number): Message;
}
