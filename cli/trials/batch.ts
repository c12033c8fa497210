import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "../client.ts";
import { trialEnvironment } from "./environment.ts";
import { type Failure, runTrial } from "./run-trial.ts";
import type { Task } from "./task-file.ts";

export interface BatchOptions {
  tasks: Task[];
  k: number;
  command: [string, ...string[]];
  release: string;
  agent?: string;
  concurrency: number;
  timeoutMs: number;
  /** How long a trial's spans may take to arrive. */
  waitMs: number;
  verbose: boolean;
  signal: AbortSignal;
  onResult(result: TrialResult, counts: TrialCounts): void;
}

export interface TrialResult {
  task_id: string;
  trial: number;
  started_at: number;
  ended_at: number;
  problem?: string;
}

export type TrialCounts = Record<"trials" | Failure["kind"] | "silent", number>;

const TRIALS_PER_REQUEST = 2000;
const POLL_MS = 1000;

/**
 * Runs every task k times. It works in rounds, so that an interrupted batch has tried all tasks about equally often.
 */
export async function runBatch(client: Client, batch: BatchOptions): Promise<TrialCounts> {
  const { tasks, k, command, release, agent, timeoutMs, verbose } = batch;
  const { first } = await client.post<{ first: number }>("/api/v1/trials/numbers", { release, count: k });
  const counts: TrialCounts = { trials: 0, crashed: 0, timed_out: 0, silent: 0 };
  const fatalError = new AbortController();
  const signal = AbortSignal.any([batch.signal, fatalError.signal]);
  setMaxListeners(0, signal);

  /** Tells the collector how the trials ended, and returns the trials for which it has no run. */
  async function reportResults(results: TrialResult[]): Promise<TrialResult[]> {
    const left: TrialResult[] = [];
    for (let at = 0; at < results.length; at += TRIALS_PER_REQUEST) {
      const trials = results.slice(at, at + TRIALS_PER_REQUEST);
      const { silent } = await client.post<{ silent: number[] }>("/api/v1/trials/endings", { release, agent, trials });
      left.push(...silent.flatMap((place) => trials[place] ?? []));
    }
    return left;
  }

  let unconfirmed: TrialResult[] = [];
  let next = 0;
  async function worker(): Promise<void> {
    while (next < tasks.length * k && !signal.aborted) {
      const task = tasks[next % tasks.length] as Task;
      const number = first + Math.floor(next++ / tasks.length);
      const env = trialEnvironment(process.env, { url: client.url, release, task, number });
      const started_at = Date.now();
      const failure = await runTrial({ command, env, input: task.json, timeoutMs, verbose, signal });
      // A trial that this command interrupted is not the agent's failure.
      if (signal.aborted) return;
      const result = { task_id: task.id, trial: number, started_at, ended_at: Date.now(), problem: failure?.problem };
      counts.trials++;
      if (failure) counts[failure.kind]++;
      batch.onResult(result, counts);
      // A failure is stored at once. If the collector cannot be reached, the failure is sent again at the end.
      if (failure) await reportResults([result]).catch(() => unconfirmed.push(result));
      else unconfirmed.push(result);
    }
  }
  await Promise.all(
    Array.from({ length: batch.concurrency }, () => worker().catch((error) => fatalError.abort(error))),
  );

  const deadline = Date.now() + batch.waitMs;
  for (unconfirmed = await reportResults(unconfirmed); unconfirmed.length > 0 && Date.now() < deadline; ) {
    await sleep(Math.min(POLL_MS, batch.waitMs));
    unconfirmed = await reportResults(unconfirmed);
  }
  await reportResults(
    unconfirmed.map((result) => ({ ...result, problem: "the trial exited with code 0, and reported no run" })),
  );
  fatalError.signal.throwIfAborted();
  return { ...counts, silent: unconfirmed.length };
}
