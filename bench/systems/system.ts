import type { Tally } from "../input/load.ts";
import type { ClickHouse } from "./clickhouse.ts";

export interface Contestant<Instance extends Running = Running> {
  name: string;
  version: string;
  start(folder: string): Promise<Instance>;
}

export interface Running {
  url: string;
  pid: number;
  /** Absent where the database lives in the collector's process. */
  database?: ClickHouse;
  /** Resolves once this much, counted from the start, is stored. It is on the clock, so it asks cheaply. */
  drain(sent: Tally): Promise<void>;
  /** Counts what the database holds. */
  stored(): Promise<Tally>;
  /** After merging all that can be merged. */
  diskBytes(): Promise<number>;
  stop(): Promise<void>;
}
