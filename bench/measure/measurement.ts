import { type Counts, type ExportRequest, sumCounts } from "../input/load.ts";
import type { RunningSystem, System } from "../systems/system.ts";
import { cpuSeconds, scratchFolder, watchMemory } from "./processes.ts";
import { type Pace, send } from "./sender.ts";

export interface Measurement {
  /** From the first request until all was stored and labelled. */
  wallSeconds: number;
  /** CPU over the same time, and on until the merges that the database began by itself had ended. */
  collectorSeconds: number;
  databaseSeconds: number;
  peakMegabytes: number;
}

/** Masking may shorten a text. */
const CONTENT_KEPT = 0.99;

/** Runs `task` against a new instance with an empty database. */
export async function withInstance<Instance extends RunningSystem, Result>(
  system: System<Instance>,
  task: (instance: Instance) => Promise<Result>,
): Promise<Result> {
  const folder = scratchFolder();
  const instance = await system.start(folder.path);
  try {
    return await task(instance);
  } finally {
    await instance.stop();
    folder.remove();
  }
}

/** Measures `load` once `warmUp` has paid for starting, compiling and creating tables. Both must end up stored. */
export async function measureLoad(
  instance: RunningSystem,
  warmUp: ExportRequest[],
  load: ExportRequest[],
  pace?: Pace,
): Promise<Measurement> {
  const cpu = () => [cpuSeconds(instance.pid), instance.database ? cpuSeconds(instance.database.pid) : 0] as const;
  const all = sumCounts([...warmUp, ...load]);
  await instance.drain(await send(instance.url, warmUp.values()));
  await instance.database?.settle();

  const memory = watchMemory(instance.pid);
  const [before, began] = [cpu(), performance.now()];
  await send(instance.url, load.values(), pace);
  await instance.drain(all);
  const wallSeconds = (performance.now() - began) / 1000;
  await instance.database?.settle();
  const after = cpu();
  const peakMegabytes = Math.max(...memory());

  assertStored(all, await instance.stored());
  return { wallSeconds, collectorSeconds: after[0] - before[0], databaseSeconds: after[1] - before[1], peakMegabytes };
}

export function assertStored(sent: Counts, stored: Counts): void {
  const whole = stored.spans === sent.spans && stored.runs === sent.runs;
  if (whole && stored.contentBytes >= sent.contentBytes * CONTENT_KEPT) return;
  throw new Error(`sent ${JSON.stringify(sent)}, but found ${JSON.stringify(stored)}`);
}
