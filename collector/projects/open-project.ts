import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { DEFAULT_PROJECT } from "../../src/input/project.ts";
import { insertAuditEvents } from "../../src/store/audit-events.ts";
import { SchemaError } from "../../src/store/migrate.ts";
import { partitionInBackground } from "../../src/store/partitioning/background.ts";
import { Storage } from "../../src/store/storage.ts";
import { Alerting } from "../alerting/alerting.ts";
import { assertValidRules } from "../alerting/check-rule.ts";
import { LocalState } from "../alerting/local-state.ts";
import type { AnalysisThreads } from "../analysis/analysis-thread.ts";
import { MarkerCache } from "../api/marker-cache.ts";
import { AuditLog } from "../audit/audit-log.ts";
import type { Collector } from "../collector.ts";
import type { ProjectConfig } from "../config.ts";
import { HealthChecks } from "../health/checks.ts";
import { Health } from "../health/health.ts";
import { addHealthMetrics } from "../health/metrics.ts";
import { FailureLog } from "../http/failure-log.ts";
import { MemoryBudget } from "../http/memory-budget.ts";
import { Judge } from "../judge/judge.ts";
import { Pipeline } from "../pipeline.ts";
import { Activity } from "../runtime/activity.ts";
import { createMetrics } from "../runtime/metrics.ts";
import type { SharedCapacity } from "../runtime/shared-capacity.ts";
import type { StopSteps } from "../runtime/stop-steps.ts";
import { projectFolder, type Settings } from "../settings.ts";
import { Spool } from "../spool/spool.ts";
import type { Addresses } from "./addresses.ts";
import { spoolFolder } from "./spools.ts";

export interface ProjectOptions {
  project: string;
  config: ProjectConfig;
  addresses: Addresses;
  /** The databases of the other projects. */
  otherDatabases: string[];
  /** The parts of `default`, which is opened first. */
  main?: Collector;
  threads: AnalysisThreads;
  settings: Settings;
  /** The bytes that all projects together may hold in their spools, and of requests in memory. */
  capacity: Record<"spool" | "memory", SharedCapacity>;
  log: Logger;
  /** The collector's own address. */
  url: string;
}

const MIGRATION_WAIT_MS = 3000;
const FIRST_CHECK_WAIT_MS = 1500;
const DRAIN_TIMEOUT_MS = 20_000;

/**
 * Builds the parts of one project, and adds the steps that stop them. `startProject` starts their work.
 *
 * `default` always polls ClickHouse, and so notices an outage for all. Any other project works only after some activity,
 * and has no database until then.
 */
export async function openProject(options: ProjectOptions, onStop: StopSteps): Promise<Collector> {
  const { project, config, addresses, settings, capacity, url } = options;
  const { otherDatabases, main, threads } = options;
  const isDefault = project === DEFAULT_PROJECT;
  const log = isDefault ? options.log : options.log.child({ project });
  const activity = new Activity();
  const resting = isDefault ? {} : { activity };
  const data = projectFolder(settings.data, project);
  const spool = await Spool.open(spoolFolder(settings.data, project), capacity.spool.quota(config.limits.spool_share));
  const storage = new Storage({ ...addresses, cluster: settings.cluster, retention: config.retention });
  onStop.add(() => storage.close());
  const audit = new AuditLog(async (events) => insertAuditEvents(await storage.database(), events), log);
  onStop.add(() => audit.stop());
  if (isDefault) await tryToMigrate(storage);
  const partition = () => partitionInBackground(storage, addresses.writers, log);
  onStop.add(isDefault ? partition() : startAtFirst(activity, partition));

  const [address] = addresses.writers;
  const { quietMs } = settings;
  const metrics = createMetrics(spool, project);
  const health = new Health(log);
  addHealthMetrics(metrics, health, { disks: isDefault });
  const pipeline = new Pipeline({
    spool,
    storage,
    address,
    data,
    config,
    quietMs,
    metrics,
    log,
    observer: health,
    threads,
    ...resting,
  });
  onStop.add(() => drain(pipeline, spool, log));
  const { rateLimiter } = pipeline;
  // The grants of the embedded server are Runlight's own.
  const checksReader = settings.clickhouse.length > 0 && otherDatabases.length > 0;
  const readerScope = checksReader ? { reader: addresses.reader, otherDatabases } : undefined;
  const healthChecks = new HealthChecks({
    readerScope,
    ...resting,
    health,
    storage,
    spool,
    rateLimiter,
    address,
    settings: { ...settings, data },
    log,
  });
  onStop.add(() => healthChecks.stop());

  const failures = new FailureLog(log, metrics);
  const local = await LocalState.open(data);
  const flushedAt = () => pipeline.flushedAt;
  const { registry } = metrics;
  const alerting = new Alerting({
    config,
    storage,
    local,
    health,
    registry,
    log,
    failures,
    url,
    flushedAt,
    ...resting,
    project: otherDatabases.length > 0 ? project : undefined,
    sharesReceiversWith: config.sharesReceivers ? main?.alerting : undefined,
  });
  // Inherited rules are checked in the database of `default`, so that the start waits for no other migration.
  await assertValidRules(alerting.rules, (config.sharesReceivers && main ? main.storage : storage).sql);
  const judge =
    config.judge && new Judge({ settings: config.judge, config, storage, pipeline, health, registry, log, ...resting });

  return {
    project,
    settings,
    config,
    budget: new MemoryBudget(capacity.memory),
    spool,
    pipeline,
    storage,
    alerting,
    audit,
    judge,
    markerCache: new MarkerCache(flushedAt),
    health,
    healthChecks,
    activity,
    metrics,
    log,
    failures,
  };
}

/** Starts the project's background work, and waits a moment for the first results of its health checks. */
export async function startProject(collector: Collector, onStop: StopSteps): Promise<void> {
  const { settings, pipeline, alerting, judge, healthChecks } = collector;
  pipeline.start();
  if (!settings.simulated) alerting.start();
  onStop.add(() => alerting.stop());
  // The demo's runs are simulated, so no real money is spent on them.
  if (!settings.simulated) judge?.start();
  if (judge) onStop.add(() => judge.stop());
  await healthChecks.start(FIRST_CHECK_WAIT_MS);
}

/** Starts a job at the project's first activity. Like `start`, it returns the way to stop the job. */
function startAtFirst(activity: Activity, start: () => () => Promise<void>): () => Promise<void> {
  const stopping = new AbortController();
  const started = activity.after(0, stopping.signal).then(() => (stopping.signal.aborted ? undefined : start()));
  return async () => {
    stopping.abort();
    await (await started)?.();
  };
}

/**
 * An incompatible schema stops the start. An outage or a refusal does not, because senders drop what no collector
 * accepts: the spool holds the data, and the health checks report the cause.
 */
async function tryToMigrate(storage: Storage): Promise<void> {
  const migrated = storage
    .layout()
    .catch((error) => (error instanceof SchemaError ? Promise.reject(error) : undefined));
  await Promise.race([migrated, sleep(MIGRATION_WAIT_MS, undefined, { ref: false })]);
}

async function drain(pipeline: Pipeline, spool: Spool, log: Logger): Promise<void> {
  await Promise.race([pipeline.stop().catch(() => {}), sleep(DRAIN_TIMEOUT_MS, undefined, { ref: false })]);
  if (spool.bytes > 0) log.warn(`${spool.bytes} bytes stay in the spool, and will be sent at the next start`);
}
