import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Logger } from "pino";
import { errorMessage, UserError } from "../src/input/errors.ts";
import type { Address } from "../src/store/database.ts";
import { startEmbedded } from "../src/store/embedded/server.ts";
import { SchemaError } from "../src/store/migrate.ts";
import { partitionInBackground } from "../src/store/partitioning/background.ts";
import { Storage, type StorageOptions } from "../src/store/storage.ts";
import { Alerting } from "./alerting/alerting.ts";
import { assertValidRules } from "./alerting/check-rule.ts";
import { LocalState } from "./alerting/local-state.ts";
import { MarkerCache } from "./api/marker-cache.ts";
import { createApp } from "./app.ts";
import { Keys } from "./auth/keys.ts";
import type { Collector } from "./collector.ts";
import type { Config } from "./config.ts";
import { HealthChecks } from "./health/checks.ts";
import { Health } from "./health/health.ts";
import { addHealthMetrics } from "./health/metrics.ts";
import { FailureLog } from "./http/failure-log.ts";
import { MemoryBudget } from "./http/memory-budget.ts";
import { type App, listen } from "./http/server.ts";
import type { GrpcServer } from "./ingest/grpc.ts";
import { Pipeline } from "./pipeline.ts";
import { builtFile } from "./runtime/built-files.ts";
import { createMetrics } from "./runtime/metrics.ts";
import { embeddedFolder, type Settings } from "./settings.ts";
import { lockFolder } from "./spool/folder-lock.ts";
import { Spool } from "./spool/spool.ts";

export interface Service {
  url: string;
  grpcAddress: string | undefined;
  clickhouse: Address;
  pipeline: Pipeline;
  storage: Storage;
  /** With `simulated`, the caller starts it once the history is stored, which would look like lag until then. */
  alerting: Alerting;
  health: Health;
  /** Stops listening, drains the spool if ClickHouse is there to take it, and ends everything that it started. */
  stop(): Promise<void>;
}

type OnStop = (step: () => Promise<unknown>) => void;

const DEFAULT_GRPC_PORT = 4317;
const MIGRATION_WAIT_MS = 3000;
const FIRST_CHECK_WAIT_MS = 1500;
const DRAIN_TIMEOUT_MS = 20_000;

export async function serve(settings: Settings, config: Config, log: Logger): Promise<Service> {
  const steps: (() => Promise<unknown>)[] = [];
  const onStop: OnStop = (step) => steps.unshift(step);
  let setApp = (_: App) => {};
  const http = await listen(settings, new Promise((resolve) => (setApp = resolve)));
  const stop = async () => {
    await http.close();
    for (const step of steps.splice(0)) await step();
  };

  try {
    onStop(await lockFolder(settings.data));
    const spool = await Spool.open(join(settings.data, "spool"), settings.spoolLimit);
    const addresses = await findClickHouse(settings, log, onStop);
    const storage = new Storage({ ...addresses, cluster: settings.cluster, retention: config.retention });
    onStop(() => storage.close());
    await tryToMigrate(storage);
    onStop(partitionInBackground(storage, addresses.writers, log));

    const [address] = addresses.writers;
    const { data, quietMs } = settings;
    const metrics = createMetrics(spool, settings.spoolLimit);
    const health = new Health(log);
    addHealthMetrics(metrics, health);
    const pipeline = new Pipeline({ spool, storage, address, data, config, quietMs, metrics, log, observer: health });
    onStop(() => pipeline.dispatcher.stop());
    onStop(() => drain(pipeline, spool, log));
    const healthChecks = new HealthChecks({ health, storage, spool, address, settings, log });
    onStop(() => healthChecks.stop());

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
      url: http.url,
      flushedAt,
    });
    await assertValidRules(alerting.rules, storage.sql);

    const keys = new Keys(settings.keys);
    const budget = new MemoryBudget();
    const collector: Collector = {
      settings,
      config,
      keys,
      budget,
      spool,
      pipeline,
      storage,
      alerting,
      markerCache: new MarkerCache(flushedAt),
      health,
      healthChecks,
      metrics,
      log,
      failures,
    };
    const grpc = await startGrpc(collector);
    if (grpc) onStop(grpc.close);
    pipeline.start();
    if (!settings.simulated) alerting.start();
    onStop(() => alerting.stop());
    await healthChecks.start(FIRST_CHECK_WAIT_MS);
    setApp(createApp(collector));
    return {
      url: http.url,
      grpcAddress: grpc?.address,
      clickhouse: address,
      pipeline,
      storage,
      alerting,
      health,
      stop,
    };
  } catch (error) {
    void http.close();
    for (const step of steps.splice(0)) await step();
    throw error;
  }
}

async function findClickHouse(
  settings: Settings,
  log: Logger,
  onStop: OnStop,
): Promise<Pick<StorageOptions, "writers" | "reader">> {
  const [first, ...others] = settings.clickhouse;
  if (first)
    return {
      writers: [first, ...others],
      reader: { ...(settings.clickhouseReader ?? first), database: first.database, inCluster: first.inCluster },
    };
  const embedded = await startEmbedded({
    folder: embeddedFolder(settings.data),
    engineScript: builtFile("engine.js"),
    httpPort: settings.embeddedPort,
    onRestart: (reason) => log.error(`the embedded ClickHouse stopped (${reason}); starting it again`),
  });
  onStop(embedded.stop);
  return { writers: [embedded.writer], reader: embedded.reader };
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

async function startGrpc(collector: Collector): Promise<GrpcServer | undefined> {
  const { grpcPort } = collector.settings;
  if (grpcPort === "off") return undefined;
  const port = grpcPort === "default" ? DEFAULT_GRPC_PORT : grpcPort;
  const { listenGrpc } = await import("./ingest/grpc.ts");
  return listenGrpc(collector, port).catch((error) => {
    const cause = /EADDRINUSE/.test(errorMessage(error)) ? "is taken" : `cannot be used (${errorMessage(error)})`;
    const message = `the gRPC port ${port} ${cause}: choose another with --grpc-port, or --grpc-port off`;
    if (grpcPort !== "default") throw new UserError(message);
    collector.log.warn(message);
    return undefined;
  });
}

async function drain(pipeline: Pipeline, spool: Spool, log: Logger): Promise<void> {
  await Promise.race([pipeline.stop().catch(() => {}), sleep(DRAIN_TIMEOUT_MS, undefined, { ref: false })]);
  if (spool.bytes > 0) log.warn(`${spool.bytes} bytes stay in the spool, and will be sent at the next start`);
}
