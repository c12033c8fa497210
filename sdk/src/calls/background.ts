/**
 * A background call outlives the request that made it. Its span stays open, and reads the replies to the application's
 * later requests for it, until one of them has the end.
 */
import { safely } from "../warn.ts";

/** Long enough for an application that waits for a webhook instead of polling. */
const IDLE_MS = 3_600_000;
/** Each holds its prompt. */
const MAX_CALLS = 1000;

const FOLLOW_UP_PATH = /\/(?:responses|interactions)\/([^/]+)(\/cancel)?\/?$/;

/** A request that polls, resumes or cancels the reply with this id. */
export interface FollowUp {
  id: string;
  url: URL;
}

export function followUpAt(method: string, url: URL): FollowUp | undefined {
  const [, id, cancel] = FOLLOW_UP_PATH.exec(url.pathname) ?? [];
  return id && method === (cancel ? "POST" : "GET") ? { id, url } : undefined;
}

/** The calls that are not over, by the ids of their replies. */
export class BackgroundCalls<Call extends { giveUp(): void }> {
  readonly #pending = new Map<string, { call: Call; timer: NodeJS.Timeout }>();

  get size(): number {
    return this.#pending.size;
  }

  get(id: string): Call | undefined {
    return this.#pending.get(id)?.call;
  }

  /** Starts or prolongs the wait for a call's end. */
  keep(id: string, call: Call): void {
    const known = this.#pending.get(id);
    if (known?.call === call) {
      known.timer.refresh();
      return;
    }
    const displaced = known ?? (this.size >= MAX_CALLS ? this.#pending.values().next().value : undefined);
    displaced?.call.giveUp();
    this.#pending.set(id, { call, timer: setTimeout(() => safely(() => call.giveUp()), IDLE_MS).unref() });
  }

  remove(id: string): void {
    clearTimeout(this.#pending.get(id)?.timer);
    this.#pending.delete(id);
  }
}
