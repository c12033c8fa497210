import { join } from "node:path";
import { DEFAULT_PROJECT } from "../src/input/project.ts";
import type { Address } from "../src/store/database.ts";
import type { Permission } from "./auth/caller.ts";
import type { KeyEntry } from "./auth/key-entries.ts";

/** The validated flags and environment variables of `runlight serve`. The config file's content is in `Config`. */
export interface Settings {
  host: string;
  port: number;
  /** `default` is 4317. If that port is taken, the collector warns and runs without gRPC. */
  grpcPort: number | "default" | "off";
  data: string;
  /** Empty for the embedded server. */
  clickhouse: Address[];
  clickhouseReader?: Address;
  cluster: string | null;
  embeddedPort?: number;
  spoolLimit: number;
  quietMs: number;
  requestTimeoutMs: number;
  keys: Record<Permission, KeyEntry[]>;
  allowHosts: string[];
  /** Set by `runlight demo`, so that the console says so. */
  simulated?: boolean;
  tls?: { cert: Buffer; key: Buffer };
}

/** The part of a data folder that holds a project's spool and the state of its alerts. */
export const projectFolder = (data: string, project: string): string =>
  project === DEFAULT_PROJECT ? data : join(data, "projects", project);

/** The part of a data folder that belongs to the embedded ClickHouse. */
export const embeddedFolder = (data: string): string => join(data, "clickhouse");
