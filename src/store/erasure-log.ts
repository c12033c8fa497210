/**
 * What all collectors must remember of an erasure, so that it also covers telemetry that arrives afterwards. It is kept
 * in `stored_state`, whose TTL removes it after `ERASURE_DAYS`. It holds no content, and users only as hashes.
 */
import { randomUUID } from "node:crypto";
import { type Erasures, type Tombstone, tookOverId, userHashOf } from "../runs/erased-records.ts";
import type { Database } from "./database.ts";
import { inGroups } from "./records.ts";
import { State } from "./state.ts";

export const ERASURE_DAYS = 7;

/** Each change adds to its trace's tombstones, so two collectors never overwrite each other's. */
const TOMBSTONES = { name: "erased_records", keepsHistory: true };
const USERS = { name: "erased_user", keepsHistory: false };
const LATE_RECORDS = { name: "late_records", keepsHistory: false };
const AUTHOR = "collector";

/** Stored records that an earlier erasure covers, and that are still to be deleted. */
export interface LateRecords {
  traceId: string;
  recordIds: string[];
}

export const lateRecordQueue = (database: Database) => new State<LateRecords>(database, LATE_RECORDS);

export const queueLateRecords = (database: Database, all: LateRecords[]): Promise<void> =>
  lateRecordQueue(database).write(new Map(all.map((late) => [randomUUID(), late])), AUTHOR);

/** Takes the tombstones by trace id. */
export const saveTombstones = (database: Database, tombstones: Map<string, Tombstone[]>): Promise<void> =>
  new State<Tombstone[]>(database, TOMBSTONES).write(tombstones, AUTHOR);

export const saveErasedUser = (database: Database, user: string): Promise<void> =>
  new State<true>(database, USERS).set(userHashOf(user), true, AUTHOR);

/** Whether a run with this id was erased, and a later run of its trace has the id now. Only a trace's id moves so. */
export async function isIdTakenOver(database: Database, runId: string): Promise<boolean> {
  const tombstones = (await new ErasureLog(database).load([runId])).tombstones.get(runId);
  if (!tombstones) return false;
  const rows = await database.rows<{ startedAt: number }>(
    `SELECT toUnixTimestamp64Milli(started_at) AS startedAt
     FROM stored_runs FINAL
     WHERE trace_id = {runId:String} AND run_id = {runId:String}`,
    { runId },
  );
  return rows.some(({ startedAt }) => tookOverId(runId, tombstones, Number(startedAt)));
}

/** The erasures that can apply to the traces of one analysis pass. */
export interface PassErasures {
  tombstones: Map<string, Tombstone[]>;
  users: Erasures["users"];
  /** When a user was last erased, in epoch milliseconds, or 0. */
  lastUserErasure: number;
}

const KINDS = { tombstones: TOMBSTONES.name, users: USERS.name };
const IS_LOGGED = "kind IN ({tombstones:String}, {users:String})";

/** Keeps the keys of the log in memory, so that a pass costs one small query while nothing is erased. */
export class ErasureLog {
  readonly #database: Database;
  #checksum = "0 0";
  #traceIds = new Set<string>();
  #users = new Map<string, number>();
  #lastUserErasure = 0;

  constructor(database: Database) {
    this.#database = database;
  }

  async load(all: string[]): Promise<PassErasures> {
    await this.#refresh();
    const tombstones = new Map<string, Tombstone[]>();
    for (const traceIds of inGroups(all.filter((id) => this.#traceIds.has(id)))) {
      const rows = await this.#database.rows<{ key: string; value: string }>(
        "SELECT key, value FROM stored_state WHERE kind = {kind:String} AND key IN {traceIds:Array(String)}",
        { kind: TOMBSTONES.name, traceIds },
      );
      for (const { key, value } of rows) tombstones.set(key, (tombstones.get(key) ?? []).concat(JSON.parse(value)));
    }
    return { tombstones, users: this.#users, lastUserErasure: this.#lastUserErasure };
  }

  async #refresh(): Promise<void> {
    const [{ checksum = "" } = {}] = await this.#database.rows<{ checksum?: string }>(
      `SELECT concat(toString(count()), ' ', toString(max(version))) AS checksum FROM stored_state WHERE ${IS_LOGGED}`,
      KINDS,
    );
    if (checksum === this.#checksum) return;
    const rows = await this.#database.rows<{ kind: string; key: string; at: number }>(
      `SELECT kind, key, toUnixTimestamp64Milli(max(changed_at)) AS at
       FROM stored_state
       WHERE ${IS_LOGGED}
       GROUP BY kind, key`,
      KINDS,
    );
    const users = rows.filter(({ kind }) => kind === USERS.name);
    this.#traceIds = new Set(rows.filter(({ kind }) => kind === TOMBSTONES.name).map(({ key }) => key));
    this.#users = new Map(users.map(({ key, at }) => [key, Number(at)]));
    this.#lastUserErasure = users.reduce((last, { at }) => Math.max(last, Number(at)), 0);
    this.#checksum = checksum;
  }
}
