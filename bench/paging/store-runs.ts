import type { ClickHouse } from "../systems/clickhouse.ts";
import type { SimulatedRun } from "./traffic.ts";

/** How long after its end a run is stored and labelled: the SDK's batch, the spool and the analysis. */
export const STORED_AFTER_MS = 5000;
const RUNS_PER_INSERT = 30_000;

/** Writes the columns that the alert rules read. A run has one model call, or three if they meet an overload. */
const INSERT = `
  INSERT INTO runlight.stored_runs (
    run_id, trace_id, started_at, ended_at, duration_ms, received_at, version, environment, agent, user_id, source,
    sample_weight, has_root, ending, failed, first_cause, step_count,
    \`step.kind\`, \`step.provider\`, \`step.request_model\`, \`step.started_at\`, \`step.duration_ms\`, \`step.error_class\`)
  WITH
    lower(hex(sipHash128(environment, agent, user, start, end))) AS hash,
    range(if(failure = 'overloaded', 3, 1)) AS calls
  SELECT
    hash, hash, fromUnixTimestamp64Milli(start), fromUnixTimestamp64Milli(end), end - start, fromUnixTimestamp64Milli(end),
    (end + ${STORED_AFTER_MS}) * 1000, environment, agent, user, 'live',
    1, true, if(failure = '', 'normal', 'error'), failure != '', if(failure = 'overloaded', 'capacity_error', ''), length(calls),
    arrayMap(call -> 'model', calls), arrayMap(call -> 'acme', calls), arrayMap(call -> 'large', calls),
    arrayMap(call -> fromUnixTimestamp64Milli(end - 100), calls), arrayMap(call -> 100, calls),
    arrayMap(call -> if(failure = 'overloaded', failure, ''), calls)
  FROM runlight.simulated`;

export async function storeRuns(database: ClickHouse, runs: SimulatedRun[]): Promise<void> {
  const inOrder = runs.toSorted((a, b) => a.start - b.start);
  for (let first = 0; first < runs.length; first += RUNS_PER_INSERT) {
    await database.command(`
      CREATE OR REPLACE TABLE runlight.simulated
      (environment String, agent String, user String, start Int64, end Int64, failure String) ENGINE = Memory`);
    await database.insert("runlight.simulated", inOrder.slice(first, first + RUNS_PER_INSERT));
    await database.command(INSERT);
  }
}
