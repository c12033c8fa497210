/**
 * State that people and collectors change, such as a problem's status, a silence or a lease. Each change is a row with
 * a version, and a key's highest version is its current value.
 *
 *     const silences = new State<Silence>(database, { name: "silence", keepsHistory: true });
 *     await silences.set(id, silence, caller.name);
 *
 * There is no compare-and-set. Of two changes that are made at the same moment, both succeed and one wins, and every
 * reader then agrees on which.
 */
import { randomInt } from "node:crypto";
import type { Database } from "./database.ts";
import { writeBlock } from "./native/block.ts";
import { field, lowCardinality, Rows, string, time, uint8, uint64 } from "./native/rows.ts";
import { RowWriter } from "./row-binary/writer.ts";

export interface StateKind {
  /** It is stored, so it is never renamed. */
  name: string;
  /** Without history, only a key's last change stays on disk. That suits what is rewritten on a timer. */
  keepsHistory: boolean;
}

export interface StateEntry<Value> {
  key: string;
  value: Value;
  changedBy: string;
  /** Epoch milliseconds, by the database's clock. */
  changedAt: number;
  /** How long ago the change was, by the database's clock, which is the one clock that all collectors share. */
  ageMs: number;
}

/** The value is null for a deletion. */
export type StateChange<Value> = StateEntry<Value | null>;

interface StoredChange {
  kind: StateKind;
  key: string;
  value: unknown;
  version: number;
  changedAt: number;
  changedBy: string;
}

const FIELDS = [
  field("kind", lowCardinality, (change: StoredChange) => change.kind.name),
  field("key", string, (change: StoredChange) => change.key),
  field("change_id", uint64, (change: StoredChange) => (change.kind.keepsHistory ? randomInt(1, 2 ** 48) : 0)),
  field("version", uint64, (change: StoredChange) => change.version),
  field("is_deleted", uint8, (change: StoredChange) => Number(change.value === null)),
  field("changed_at", time, (change: StoredChange) => change.changedAt),
  field("changed_by", string, (change: StoredChange) => change.changedBy),
  field("value", string, (change: StoredChange) => JSON.stringify(change.value)),
];

const ENTRY_COLUMNS = `
  key, value, changed_by AS changedBy, toUnixTimestamp64Milli(changed_at) AS changedAt,
  toUnixTimestamp64Milli(now64(3)) - changedAt AS ageMs`;

/**
 * A subquery for views, with one row for each key that exists: `key`, `value` (as JSON), `changed_at` and `changed_by`.
 * `filter` may test `kind` and `key`.
 */
export const currentStateSql = (filter: string): string => `
  SELECT key, value, changed_at, changed_by
  FROM (
    SELECT key, value, changed_at, changed_by, is_deleted
    FROM stored_state FINAL
    WHERE ${filter}
    ORDER BY kind, key, version DESC, change_id DESC
    LIMIT 1 BY kind, key)
  WHERE NOT is_deleted`;

/** The keys of one kind. A value is anything that JSON can hold, except null. */
export class State<Value> {
  readonly #database: Database;
  readonly #kind: StateKind;

  constructor(database: Database, kind: StateKind) {
    this.#database = database;
    this.#kind = kind;
  }

  async get(key: string): Promise<StateEntry<Value> | undefined> {
    const current = currentStateSql("kind = {kind:String} AND key = {key:String}");
    const [entry] = await this.#read<Value>(`SELECT ${ENTRY_COLUMNS} FROM (${current})`, { key });
    return entry;
  }

  /** Returns every key that exists and begins with `prefix`, in the order of the keys. */
  list(prefix = ""): Promise<StateEntry<Value>[]> {
    const current = currentStateSql("kind = {kind:String} AND startsWith(key, {prefix:String})");
    return this.#read(`SELECT ${ENTRY_COLUMNS} FROM (${current}) ORDER BY key`, { prefix });
  }

  /** Returns a key's last `limit` changes, newest first. A kind without history has at most one. */
  history(key: string, limit = 1000): Promise<StateChange<Value>[]> {
    return this.#read(
      `SELECT ${ENTRY_COLUMNS}
       FROM stored_state FINAL
       WHERE kind = {kind:String} AND key = {key:String}
       ORDER BY version DESC, change_id DESC
       LIMIT {limit:UInt32}`,
      { key, limit },
    );
  }

  set(key: string, value: Value, changedBy: string): Promise<void> {
    return this.write(new Map([[key, value]]), changedBy);
  }

  /** The key's history stays readable. */
  delete(key: string, changedBy: string): Promise<void> {
    return this.write(new Map([[key, null]]), changedBy);
  }

  /** Changes many keys with one insert. Null deletes a key. `changedAt` backdates the change, for the demo's history. */
  async write(changes: ReadonlyMap<string, Value | null>, changedBy: string, changedAt?: number): Promise<void> {
    if (changes.size === 0) return;
    const stamp = await this.#nextStamp();
    if (changedAt !== undefined) stamp.changedAt = changedAt;
    const rows = new Rows(FIELDS);
    for (const [key, value] of changes) rows.add({ kind: this.#kind, key, value, changedBy, ...stamp });
    const block = new RowWriter();
    writeBlock(block, changes.size, rows.columns);
    await this.#database.insert("stored_state", { format: "Native", chunks: [block.bytes()] });
  }

  /** The nodes of a cluster have different clocks, and a change must still win over every change before it. */
  async #nextStamp(): Promise<{ version: number; changedAt: number }> {
    const [row] = await this.#database.rows<{ now: number; latest: number }>(
      `SELECT toUnixTimestamp64Micro(now64(6)) AS now, max(version) AS latest
       FROM stored_state
       WHERE kind = {kind:String}`,
      { kind: this.#kind.name },
    );
    const now = Number(row?.now);
    return { version: Math.max(now, Number(row?.latest) + 1), changedAt: now / 1000 };
  }

  async #read<Parsed>(query: string, parameters: Record<string, unknown>): Promise<StateEntry<Parsed>[]> {
    const rows = await this.#database.rows<StateEntry<string>>(query, { ...parameters, kind: this.#kind.name });
    return rows.map((row) => ({ ...row, value: JSON.parse(row.value) }));
  }
}
