import type { Address } from "../src/store/database.ts";
import type { Permission } from "./auth/keys.ts";

/** How a collector runs: the flags and variables of `runlight serve`, checked. What it does with data is `Config`. */
export interface Settings {
  host: string;
  port: number;
  /** `default` is 4317, given up with a warning if it is taken. */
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
  keys: Record<Permission, string[]>;
  allowHosts: string[];
  /** Set by `runlight demo`, so that the console says so. */
  simulated?: boolean;
  tls?: { cert: Buffer; key: Buffer };
}
