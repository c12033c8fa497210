import type { Runlight } from "../systems/runlight.ts";
import { cpuSeconds } from "./processes.ts";

export interface Cost {
  ms: number;
  cpuMs: number;
  bytes: number;
}

export async function costOf({ database }: Runlight, task: () => Promise<unknown>): Promise<Cost> {
  const bytesRead = () => database.number("SELECT sum(value) FROM system.events WHERE event = 'SelectedBytes'");
  const { pid } = database;
  const [bytes, cpu, began] = [await bytesRead(), cpuSeconds(pid), performance.now()];
  await task();
  return { ms: performance.now() - began, cpuMs: 1000 * (cpuSeconds(pid) - cpu), bytes: (await bytesRead()) - bytes };
}
