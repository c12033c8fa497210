import type { Counts } from "../input/load.ts";
import type { ClickHouse } from "./clickhouse.ts";

export interface System<Instance extends RunningSystem = RunningSystem> {
  name: string;
  version: string;
  start(folder: string): Promise<Instance>;
}

export interface RunningSystem {
  url: string;
  pid: number;
  /** Absent where the database lives in the collector's process. */
  database?: ClickHouse;
  /** Resolves once this much, counted from the start, is stored. It is on the clock, so it asks cheaply. */
  drain(sent: Counts): Promise<void>;
  /** Counts what the database holds. */
  stored(): Promise<Counts>;
  /** After merging all that can be merged. */
  diskBytes(): Promise<number>;
  stop(): Promise<void>;
}
