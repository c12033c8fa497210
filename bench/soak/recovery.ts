import { setTimeout as sleep } from "node:timers/promises";
import { RUNLIGHT } from "../../src/contract/attributes.ts";
import { type Audit, auditRuns, failuresOf, storedRuns } from "../measure/audit.ts";
import type { Cluster } from "./cluster.ts";
import type { Traffic } from "./traffic.ts";

export interface Recovery {
  audit: Audit;
  /** All that is still wrong, including the audit's findings. */
  failures: string[];
  seconds: number;
}

const POLL_MS = 1000;
const SPANS = `SELECT count() FROM runlight.spans WHERE attributes['${RUNLIGHT.targetRunId}'] = ''`;

/**
 * Waits until the spools are empty and the database holds exactly what was sent, or the time is up. It calls no flush,
 * because the collectors must recover by themselves.
 */
export async function awaitRecovery(cluster: Cluster, traffic: Traffic, timeoutMs: number): Promise<Recovery> {
  for (const began = Date.now(); ; await sleep(POLL_MS)) {
    const isLastTry = Date.now() - began > timeoutMs;
    // The embedded ClickHouse restarts a few seconds after its disk was full, so a query can still fail.
    const state = await inspect(cluster, traffic).catch((error) => (isLastTry ? Promise.reject(error) : undefined));
    if (state && (isLastTry || state.failures.length === 0)) return { ...state, seconds: (Date.now() - began) / 1000 };
  }
}

/** The spools come first: once they are empty, no late analysis can spoil what the audit has seen. */
async function inspect({ collectors, database }: Cluster, traffic: Traffic): Promise<Omit<Recovery, "seconds">> {
  const failures: string[] = [];
  for (const [i, collector] of collectors.entries()) {
    collector.assertRunning();
    const { length } = await collector.spoolFiles();
    if (length > 0) failures.push(`collector ${i} has ${length} files in its spool. Its log ends: ${collector.log()}`);
  }
  const spans = await database.client.number(SPANS);
  if (spans !== traffic.spans) failures.push(`${traffic.spans} spans were acknowledged, but ${spans} are stored`);
  const audit = auditRuns(traffic.runs, await storedRuns(database.client));
  return { audit, failures: [...failuresOf(audit), ...failures] };
}
