import type { ClickHouseSettings } from "@clickhouse/client";
import { USER_KEYS } from "../contract/attributes.ts";
import { RUN_HOUR } from "../sql/expressions.ts";
import { type Hour, recordingErasure } from "./changed-runs.ts";
import type { Database } from "./database.ts";
import { type Layout, localTable, onCluster } from "./layout.ts";
import { inEveryRunTable } from "./partitioning/run-tables.ts";
import { targetName } from "./pending-links.ts";
import { inGroups, inParameterSizedGroups } from "./records.ts";
import { Rollups, type Superseded } from "./rollups.ts";
import type { Storage } from "./storage.ts";
import { PENDING_TRACE } from "./views.ts";

export type Subject = { user: string } | { run: string };

/** A trace that holds runs of the subject. */
export interface AffectedTrace {
  traceId: string;
  runIds: string[];
  /** Other runs are in it too, and must stay. */
  shared: boolean;
  /** The subject's runs also have records in other traces. */
  linked?: boolean;
  /** This is one of those other traces. `runIds` are the ids that the parts had as runs, whose hidden rows must go too. */
  isPart?: boolean;
}

const NAMES_USER =
  "arrayExists(key -> attributes[key] = {user:String} OR resource[key] = {user:String}, {keys:Array(String)})";
/** The ids that a user's own records carry beside the one that we were given, such as an id beside an address. */
const ALIASES = `
  SELECT DISTINCT arrayJoin(arrayConcat(
    arrayMap(key -> attributes[key], {keys:Array(String)}), arrayMap(key -> resource[key], {keys:Array(String)})))
  FROM stored_records WHERE ${NAMES_USER}`;

export async function findAffectedTraces(database: Database, subject: Subject): Promise<AffectedTrace[]> {
  const parameters = { ...subject, keys: USER_KEYS };
  const named = `SELECT trace_id FROM stored_records WHERE ${NAMES_USER} AND target = ''`;
  const namedInPart = `SELECT trace_id, run_id FROM stored_runs ARRAY JOIN linked_trace_ids AS part WHERE part GLOBAL IN (${named})`;
  // In a trace that names the user, a run is theirs unless it names another.
  const isSubject =
    "run" in subject
      ? "(run_id = {run:String} OR has(linked_run_ids, {run:String}))"
      : `(user_id = {user:String} OR (
          (trace_id GLOBAL IN (${named}) OR (trace_id, run_id) GLOBAL IN (${namedInPart}))
          AND (user_id = '' OR user_id GLOBAL IN (${ALIASES}))))`;
  const withRuns = await database.rows<AffectedTrace>(
    `SELECT trace_id AS traceId, groupArrayIf(run_id, ${isSubject}) AS runIds, toBool(count() > length(runIds)) AS shared,
       toBool(countIf(${isSubject} AND notEmpty(linked_trace_ids)) > 0) AS linked
     FROM stored_runs FINAL
     WHERE trace_id GLOBAL IN (SELECT trace_id FROM stored_runs FINAL WHERE ${isSubject})
     GROUP BY trace_id`,
    parameters,
  );
  const inOtherRuns = `SELECT arrayJoin(linked_trace_ids) FROM stored_runs FINAL WHERE notEmpty(linked_trace_ids) AND NOT ${isSubject}`;
  const parts = withRuns.some(({ linked }) => linked)
    ? await findParts(database, isSubject, inOtherRuns, parameters)
    : [];
  if ("run" in subject) return [...withRuns, ...parts];
  // The user's other traces: a plain request is deleted whole, but logs without a trace and other users' runs are
  // shared, so only the records that name the user go.
  const others = await database.rows<AffectedTrace>(
    `SELECT DISTINCT trace_id AS traceId, [] AS runIds,
       toBool(trace_id = '' OR trace_id GLOBAL IN (SELECT trace_id FROM stored_runs FINAL)
         OR trace_id GLOBAL IN (${inOtherRuns})) AS shared
     FROM (${named})`,
    parameters,
  );
  return [...new Map([...others, ...withRuns].map((trace) => [trace.traceId, trace])).values(), ...parts];
}

/** The traces that were joined into the subject's runs. One that has runs of its own is shared. */
function findParts(
  database: Database,
  isSubject: string,
  inOtherRuns: string,
  parameters: Record<string, unknown>,
): Promise<AffectedTrace[]> {
  return database.rows<AffectedTrace>(
    `SELECT part_trace AS traceId, groupUniqArray(part_run) AS runIds, true AS isPart,
       toBool(part_trace GLOBAL IN (SELECT trace_id FROM stored_runs FINAL) OR part_trace GLOBAL IN (${inOtherRuns})) AS shared
     FROM (SELECT linked_trace_ids, linked_run_ids FROM stored_runs FINAL WHERE notEmpty(linked_trace_ids) AND ${isSubject})
     ARRAY JOIN linked_trace_ids AS part_trace, linked_run_ids AS part_run
     GROUP BY part_trace`,
    parameters,
  );
}

/** Deletes the rows of these runs, and the rollups that count them. */
export async function eraseRuns(storage: Storage, all: AffectedTrace[]): Promise<void> {
  const affected = all.filter(({ runIds }) => runIds.length > 0);
  const database = await storage.database();
  const hours = await hoursOfTraces(
    database,
    affected.map(({ traceId }) => traceId),
  );
  await recordingErasure(database, hours, () =>
    storage.onEveryNode((node, layout) => new Eraser(node, layout).runs(affected)),
  );
  await storage.onEveryNode((node, layout) => new Eraser(node, layout).rollups(hours));
  await deleteSuperseded(storage, await new Rollups(database).markOutdated(hours));
  const ids = affected.flatMap(({ traceId, runIds }) => runIds.map((runId) => traceId + runId));
  if ((await database.rows("SELECT 1 FROM stored_judge_calls LIMIT 1")).length > 0)
    await storage.onEveryNode((node, layout) => new Eraser(node, layout).judgeCalls("concat(trace_id, run_id)", ids));
}

export async function deleteSuperseded(storage: Storage, superseded: Superseded[]): Promise<void> {
  if (superseded.length > 0)
    await storage.onEveryNode((node, layout) => new Eraser(node, layout).superseded(superseded));
}

/** The hours that hold any row of these traces. */
async function hoursOfTraces(database: Database, all: string[]): Promise<Hour[]> {
  const hours = new Set<Hour>();
  for (const traceIds of inGroups(all)) {
    const rows = await database.rows<{ hour: Hour }>(
      `SELECT DISTINCT toUInt32(${RUN_HOUR}) AS hour FROM stored_runs WHERE trace_id IN {traceIds:Array(String)}`,
      { traceIds },
    );
    for (const { hour } of rows) hours.add(hour);
  }
  return [...hours];
}

/** Returns the pending originals of the annotations that were linked to these traces, as trace id plus record id. */
export async function pendingOriginals(
  database: Database,
  affected: AffectedTrace[],
  records: string[],
): Promise<string[]> {
  const [whole, parts] = [
    new Set(affected.flatMap(({ traceId, shared }) => (shared ? [] : traceId))),
    new Set(records),
  ];
  const copies: string[] = [];
  for (const traceIds of inGroups(affected.map((trace) => trace.traceId))) {
    const rows = await database.rows<{ trace_id: string; record_id: string }>(
      "SELECT trace_id, record_id FROM stored_records WHERE trace_id IN {traceIds:Array(String)} AND target != ''",
      { traceIds },
    );
    for (const row of rows) {
      if (whole.has(row.trace_id) || parts.has(row.trace_id + row.record_id))
        copies.push(PENDING_TRACE + row.record_id);
    }
  }
  return copies;
}

/**
 * A mutation can take hours. By default, `ON CLUSTER` waits three minutes for the nodes, and a profile can make it
 * return success when that time is over, when a node has failed, or at once. These settings override all of that.
 */
const UNTIL_DONE_EVERYWHERE: ClickHouseSettings = {
  mutations_sync: "2",
  distributed_ddl_task_timeout: "-1",
  distributed_ddl_output_mode: "throw",
};

/** Deletes with mutations, which rewrite the data parts. A lightweight delete would only hide the rows. */
export class Eraser {
  readonly #database: Database;
  readonly #layout: Layout;

  constructor(database: Database, layout: Layout) {
    this.#database = database;
    this.#layout = layout;
  }

  /** `records` are the ones to delete from shared traces, each as trace id plus record id. */
  async records(affected: AffectedTrace[], records: string[], user: string | undefined): Promise<void> {
    const traces = affected.flatMap(({ traceId, shared }) => (shared ? [] : traceId));
    const targets = affected.flatMap(({ runIds }) => runIds.map((runId) => targetName({ runId })));
    await this.#removeEach("stored_records", "concat(trace_id, record_id)", records);
    await this.#removeEach("stored_records", "trace_id", traces);
    await this.#removeEach("stored_records", "target", targets);
    if (user !== undefined) await this.#remove("stored_records", NAMES_USER, { user, keys: USER_KEYS });
  }

  /** `records` are each a trace id plus a record id. The condition on `traceIds` lets ClickHouse skip other parts. */
  async recordsIn(traceIds: string[], records: string[]): Promise<void> {
    const condition = "trace_id IN {traceIds:Array(String)} AND concat(trace_id, record_id) IN {values:Array(String)}";
    for (const values of inParameterSizedGroups(records, String))
      await this.#remove("stored_records", condition, { traceIds, values });
  }

  runs(affected: AffectedTrace[]): Promise<void> {
    const ids = affected.flatMap(({ traceId, runIds }) => runIds.map((runId) => traceId + runId));
    return inEveryRunTable(this.#database, this.#layout, (table) =>
      this.#removeEach(table, "concat(trace_id, run_id)", ids),
    );
  }

  /** The rollup holds hashes of user ids. Its hours must be marked as changed, so that the views read the runs instead. */
  async rollups(hours: Hour[]): Promise<void> {
    for (const group of inGroups(hours.map(String)))
      await this.#remove("problem_hours", "has({group:Array(String)}, toString(toUInt32(hour)))", { group });
  }

  /** Deletes the rows of `rollups` that are older than their hour's version. */
  async superseded(all: Superseded[]): Promise<void> {
    const condition = "version < {versions:Array(UInt64)}[indexOf({hours:Array(UInt32)}, toUInt32(run_hour))]";
    for (const group of inGroups(all)) {
      const [hours, versions] = [group.map(({ hour }) => hour), group.map(({ version }) => version)];
      await this.#remove("rollups", condition, { hours, versions });
    }
  }

  /** A rule can have a user or a run as a label, and a budget has `key=value`. */
  alertEvents(id: string): Promise<void> {
    const condition = `arrayExists(
      label -> label.1 NOT IN ('alertname', 'severity', 'agent', 'environment')
        AND (label.2 = {id:String} OR endsWith(label.2, concat('=', {id:String}))),
      JSONExtractKeysAndValues(labels, 'String'))`;
    return this.#remove("stored_alert_events", condition, { id });
  }

  /** Deletes every version of these keys of one kind of state. */
  async state(kind: string, all: string[]): Promise<void> {
    for (const keys of inParameterSizedGroups(all, String))
      await this.#remove("stored_state", "kind = {kind:String} AND key IN {keys:Array(String)}", { kind, keys });
  }

  /** A run's id can name a person. The rest of a call stays, because its cost still counts in the budget. */
  async judgeCalls(expression: "run_id" | "concat(trace_id, run_id)", all: string[]): Promise<void> {
    const statement = `
      ALTER TABLE ${localTable("stored_judge_calls", this.#layout)} ${onCluster(this.#layout)}
      UPDATE trace_id = '', run_id = '' WHERE ${expression} IN {values:Array(String)}`;
    for (const values of inParameterSizedGroups(all, String))
      await this.#database.command(statement, { values }, UNTIL_DONE_EVERYWHERE);
  }

  async #removeEach(table: string, expression: string, all: string[]): Promise<void> {
    for (const values of inParameterSizedGroups(all, String))
      await this.#remove(table, `${expression} IN {values:Array(String)}`, { values });
  }

  #remove(table: string, condition: string, parameters: Record<string, unknown>): Promise<void> {
    const statement = `ALTER TABLE ${localTable(table, this.#layout)} ${onCluster(this.#layout)} DELETE WHERE ${condition}`;
    return this.#database.command(statement, parameters, UNTIL_DONE_EVERYWHERE);
  }
}
