import type { Logger } from "pino";
import type { Storage } from "../src/store/storage.ts";
import type { Alerting } from "./alerting/alerting.ts";
import type { MarkerCache } from "./api/marker-cache.ts";
import type { Keys } from "./auth/keys.ts";
import type { Config } from "./config.ts";
import type { HealthChecks } from "./health/checks.ts";
import type { Health } from "./health/health.ts";
import type { FailureLog } from "./http/failure-log.ts";
import type { MemoryBudget } from "./http/memory-budget.ts";
import type { Pipeline } from "./pipeline.ts";
import type { Metrics } from "./runtime/metrics.ts";
import type { Settings } from "./settings.ts";
import type { Spool } from "./spool/spool.ts";

/** The parts of a running collector, as its routes see them. */
export interface Collector {
  settings: Settings;
  config: Config;
  keys: Keys;
  budget: MemoryBudget;
  spool: Spool;
  pipeline: Pipeline;
  storage: Storage;
  alerting: Alerting;
  markerCache: MarkerCache;
  health: Health;
  healthChecks: HealthChecks;
  metrics: Metrics;
  log: Logger;
  failures: FailureLog;
}
