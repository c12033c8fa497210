import { randomBytes } from "node:crypto";
import { State } from "../../src/store/state.ts";
import type { Storage } from "../../src/store/storage.ts";
import { type Labels, matches } from "./labels.ts";

/** Times are epoch milliseconds. */
export interface Silence {
  id: string;
  match: Labels;
  startsAt: number;
  endsAt: number;
  comment: string;
  createdBy: string;
  /** Set if someone ended it early. */
  endedBy?: string;
}

/** A postmortem asks who silenced what, so a silence is listed for this long after it ends. */
const KEEP_ENDED_MS = 30 * 86_400_000;

export const isActive = ({ endsAt }: Silence, now: number): boolean => now < endsAt;

/** The stored silences, and the copy of them that notifications are checked against. */
export class Silences {
  /** Those that were active when they were last read. They still hold while ClickHouse is down. */
  known: Silence[] = [];
  readonly #storage: Storage;
  #old: Silence[] = [];
  #reads = 0;
  #lastApplied = 0;

  constructor(storage: Storage) {
    this.#storage = storage;
  }

  matching(labels: Labels, now: number): Silence[] {
    return this.known.filter((silence) => isActive(silence, now) && matches(labels, silence.match));
  }

  /** Returns every stored silence, the newest first. */
  async read(): Promise<Silence[]> {
    const read = ++this.#reads;
    const silences = (await (await this.#state()).list()).map(({ value }) => value);
    // A slow read must not undo a later one.
    if (read > this.#lastApplied) {
      this.#lastApplied = read;
      this.known = silences.filter((silence) => isActive(silence, Date.now()));
      this.#old = silences.filter(({ endsAt }) => Date.now() - endsAt > KEEP_ENDED_MS);
    }
    return silences.sort((a, b) => b.startsAt - a.startsAt);
  }

  async add(fields: Pick<Silence, "match" | "endsAt" | "comment" | "createdBy">): Promise<Silence> {
    const silence = { ...fields, id: randomBytes(6).toString("hex"), startsAt: Date.now() };
    await (await this.#state()).set(silence.id, silence, silence.createdBy);
    await this.read();
    return silence;
  }

  /** Returns undefined if there is no such silence. One that has ended stays as it is. */
  async end(id: string, endedBy: string): Promise<Silence | undefined> {
    const state = await this.#state();
    const silence = (await state.get(id))?.value;
    if (!silence || !isActive(silence, Date.now())) return silence;
    const ended = { ...silence, endsAt: Date.now(), endedBy };
    await state.set(id, ended, endedBy);
    await this.read();
    return ended;
  }

  async deleteOld(): Promise<void> {
    await (await this.#state()).write(new Map(this.#old.splice(0).map(({ id }) => [id, null])), "retention");
  }

  async #state(): Promise<State<Silence>> {
    return new State(await this.#storage.database(), { name: "silence", keepsHistory: false });
  }
}
