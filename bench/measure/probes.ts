import { setTimeout as sleep } from "node:timers/promises";
import { bareSteps, knownRun, type RunFacts } from "../input/known-runs.ts";
import type { Random } from "../input/random.ts";
import { requestsOf } from "../input/scenarios.ts";
import type { Runlight } from "../systems/runlight.ts";
import { send } from "./sender.ts";

export interface Probes {
  runs: RunFacts[];
  /** For each run, the seconds from sending it until a query found it. */
  delays: number[];
}

const INTERVAL_MS = 250;
const TIMEOUT_MS = 180_000;

/** A probe starts when it is sent, and all other runs long before, so the table's order makes this query cheap. */
const LABELLED = `
  SELECT run_id FROM runlight.runs
  WHERE started_at >= fromUnixTimestamp64Milli({since:Int64}) AND trace_id IN {traceIds:Array(String)}`;

/** Sends short, whole runs at a fixed interval for as long as `task` takes, and times how long their labels take. */
export async function probeDuring(instance: Runlight, random: Random, task: Promise<unknown>): Promise<Probes> {
  const probes: Probes = { runs: [], delays: [] };
  const waiting = new Map<string, number>();
  const since = Date.now();
  let isBusy = true;

  const sendProbes = async () => {
    for (; isBusy; await sleep(INTERVAL_MS)) {
      const { facts, steps, root } = knownRun(bareSteps(1, random), { startMs: Date.now() }, random);
      probes.runs.push(facts);
      waiting.set(facts.runId, Date.now());
      await send(instance.url, requestsOf([...steps, root]).values());
    }
  };
  const watch = async () => {
    for (; isBusy || waiting.size > 0; await sleep(INTERVAL_MS)) {
      const [oldest = Date.now()] = waiting.values();
      if (Date.now() - oldest > TIMEOUT_MS) throw new Error(`${waiting.size} runs were never labelled`);
      const traceIds = [...waiting.keys()];
      for (const { run_id } of await instance.database.rows<{ run_id: string }>(LABELLED, { since, traceIds })) {
        probes.delays.push((Date.now() - (waiting.get(run_id) as number)) / 1000);
        waiting.delete(run_id);
      }
    }
  };
  await Promise.all([task.finally(() => (isBusy = false)), sendProbes(), watch()]);
  return probes;
}
