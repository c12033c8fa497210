/** Times requests, and counts what ClickHouse reads for them. */
import type { QueryReply } from "../../dashboards/definition.ts";
import { Database } from "../../src/store/database.ts";
import type { Runlight } from "../systems/runlight.ts";
import { cpuSeconds } from "./processes.ts";

/** What ClickHouse read meanwhile, as uncompressed bytes or as rows. */
export async function metered<Result>(
  instance: Runlight,
  task: () => Promise<Result>,
  unit: "Bytes" | "Rows" = "Bytes",
): Promise<[amount: number, Result]> {
  const read = () => instance.database.number(`SELECT sum(value) FROM system.events WHERE event = 'Selected${unit}'`);
  const before = await read();
  const result = await task();
  return [(await read()) - before, result];
}

/** The share of the stored runs that are in the granules which a query reads, apart from its scalar subqueries. */
export async function shareOfRunsRead(
  { database }: Runlight,
  { sql, params }: Pick<QueryReply, "sql" | "params">,
): Promise<number> {
  const reader = new Database(database.writer);
  const tables = await reader
    .rows<{ table: string; rows: number }>(`EXPLAIN ESTIMATE ${sql}`, params)
    .finally(() => reader.close());
  const read = tables.find(({ table }) => table === "stored_runs")?.rows ?? 0;
  return read / (await database.number("SELECT count() FROM runlight.stored_runs"));
}

export async function timed<Result>(task: () => Promise<Result>): Promise<[ms: number, result: Result]> {
  const began = performance.now();
  const result = await task();
  return [performance.now() - began, result];
}

export interface Cost {
  ms: number;
  /** Of the database. */
  cpuMs: number;
  collectorCpuMs: number;
  bytes: number;
}

export async function costOf(instance: Runlight, task: () => Promise<unknown>): Promise<Cost> {
  const [database, collector] = [instance.database.pid, instance.pid];
  const [bytes, times] = await metered(instance, async () => {
    const [databaseBefore, collectorBefore] = [cpuSeconds(database), cpuSeconds(collector)];
    const [ms] = await timed(task);
    const cpuMs = 1000 * (cpuSeconds(database) - databaseBefore);
    return { ms, cpuMs, collectorCpuMs: 1000 * (cpuSeconds(collector) - collectorBefore) };
  });
  return { ...times, bytes };
}

export async function inTurn<Item, Result>(items: Item[], task: (item: Item) => Promise<Result>): Promise<Result[]> {
  const results: Result[] = [];
  for (const item of items) results.push(await task(item));
  return results;
}

export const repeat = <Result>(times: number, task: () => Promise<Result>): Promise<Result[]> =>
  inTurn(Array.from({ length: times }), task);
