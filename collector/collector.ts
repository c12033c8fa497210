import type { Logger } from "pino";
import type { Storage } from "../src/store/storage.ts";
import type { Alerting } from "./alerting/alerting.ts";
import type { MarkerCache } from "./api/marker-cache.ts";
import type { AuditLog } from "./audit/audit-log.ts";
import type { ProjectConfig } from "./config.ts";
import type { HealthChecks } from "./health/checks.ts";
import type { Health } from "./health/health.ts";
import type { FailureLog } from "./http/failure-log.ts";
import type { MemoryBudget } from "./http/memory-budget.ts";
import type { Judge } from "./judge/judge.ts";
import type { Pipeline } from "./pipeline.ts";
import type { Activity } from "./runtime/activity.ts";
import type { Metrics } from "./runtime/metrics.ts";
import type { Settings } from "./settings.ts";
import type { Spool } from "./spool/spool.ts";

/** The parts of one project, as its routes see them. Only `settings` is shared with other projects. */
export interface Collector {
  project: string;
  settings: Settings;
  config: ProjectConfig;
  budget: MemoryBudget;
  spool: Spool;
  pipeline: Pipeline;
  storage: Storage;
  alerting: Alerting;
  audit: AuditLog;
  /** Present if the config file has one. */
  judge: Judge | undefined;
  markerCache: MarkerCache;
  health: Health;
  healthChecks: HealthChecks;
  /** Wakes the background work of a project that rests. */
  activity: Activity;
  metrics: Metrics;
  log: Logger;
  failures: FailureLog;
}
