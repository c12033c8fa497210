import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "../client.ts";
import { trialEnvironment } from "./environment.ts";
import { attempt, type Failure } from "./run-trial.ts";
import type { Task } from "./task-file.ts";

export interface Batch {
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
  onEnding(ending: Ending, tally: Tally): void;
}

export interface Ending {
  task_id: string;
  trial: number;
  started_at: number;
  ended_at: number;
  problem?: string;
}

export type Tally = Record<"trials" | Failure["kind"] | "silent", number>;

const PER_REQUEST = 2000;
const POLL_MS = 1000;

/** Runs every task k times, a round at a time, so that a batch which is interrupted has tried all tasks alike. */
export async function runBatch(client: Client, batch: Batch): Promise<Tally> {
  const { tasks, k, command, release, agent, timeoutMs, verbose } = batch;
  const { first } = await client.post<{ first: number }>("/api/v1/trials/numbers", { release, count: k });
  const tally: Tally = { trials: 0, crashed: 0, timed_out: 0, silent: 0 };
  const broken = new AbortController();
  const signal = AbortSignal.any([batch.signal, broken.signal]);
  setMaxListeners(0, signal);

  /** Returns those that have reported nothing. */
  async function settle(endings: Ending[]): Promise<Ending[]> {
    const left: Ending[] = [];
    for (let at = 0; at < endings.length; at += PER_REQUEST) {
      const trials = endings.slice(at, at + PER_REQUEST);
      const { silent } = await client.post<{ silent: number[] }>("/api/v1/trials/endings", { release, agent, trials });
      left.push(...silent.flatMap((place) => trials[place] ?? []));
    }
    return left;
  }

  let unsettled: Ending[] = [];
  let next = 0;
  async function work(): Promise<void> {
    while (next < tasks.length * k && !signal.aborted) {
      const task = tasks[next % tasks.length] as Task;
      const number = first + Math.floor(next++ / tasks.length);
      const env = trialEnvironment(process.env, { url: client.url, release, task, number });
      const started_at = Date.now();
      const failure = await attempt({ command, env, input: task.json, timeoutMs, verbose, signal });
      // What we interrupted is not the agent's failure.
      if (signal.aborted) return;
      const ending = { task_id: task.id, trial: number, started_at, ended_at: Date.now(), problem: failure?.problem };
      tally.trials++;
      if (failure) tally[failure.kind]++;
      batch.onEnding(ending, tally);
      // A failure is stored at once, as a pass is. If the collector is away just now, it goes with the rest.
      if (failure) await settle([ending]).catch(() => unsettled.push(ending));
      else unsettled.push(ending);
    }
  }
  await Promise.all(Array.from({ length: batch.concurrency }, () => work().catch((error) => broken.abort(error))));

  const deadline = Date.now() + batch.waitMs;
  for (unsettled = await settle(unsettled); unsettled.length > 0 && Date.now() < deadline; ) {
    await sleep(Math.min(POLL_MS, batch.waitMs));
    unsettled = await settle(unsettled);
  }
  await settle(
    unsettled.map((ending) => ({ ...ending, problem: "the trial exited with code 0, and reported no run" })),
  );
  broken.signal.throwIfAborted();
  return { ...tally, silent: unsettled.length };
}
