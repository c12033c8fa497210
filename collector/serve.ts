import type { Logger } from "pino";
import { errorMessage, UserError } from "../src/input/errors.ts";
import { DEFAULT_PROJECT } from "../src/input/project.ts";
import type { Address } from "../src/store/database.ts";
import { startEmbedded } from "../src/store/embedded/server.ts";
import { SignOutTable } from "../src/store/sign-outs.ts";
import type { Storage } from "../src/store/storage.ts";
import type { Alerting } from "./alerting/alerting.ts";
import { AnalysisThreads } from "./analysis/analysis-thread.ts";
import { createApp } from "./app.ts";
import { Keys } from "./auth/keys.ts";
import type { SignIn } from "./auth/sign-in/sign-in.ts";
import { type FileConfig, type ProjectConfig, projectsIn } from "./config.ts";
import type { Health } from "./health/health.ts";
import { MAX_BYTES_IN_FLIGHT } from "./http/memory-budget.ts";
import { type App, listen } from "./http/server.ts";
import type { GrpcServer } from "./ingest/grpc.ts";
import { defaultProject, type Installation } from "./installation.ts";
import type { Pipeline } from "./pipeline.ts";
import { type Addresses, projectAddresses } from "./projects/addresses.ts";
import { startProject } from "./projects/open-project.ts";
import { openProjects } from "./projects/open-projects.ts";
import { countRemovedSpools } from "./projects/spools.ts";
import { watchIdleProjects } from "./projects/watch-idle-projects.ts";
import { builtFile } from "./runtime/built-files.ts";
import { SharedCapacity } from "./runtime/shared-capacity.ts";
import { StopSteps } from "./runtime/stop-steps.ts";
import { embeddedFolder, type Settings } from "./settings.ts";
import { lockFolder } from "./spool/folder-lock.ts";

/** The parts are those of the project `default`. */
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

const DEFAULT_GRPC_PORT = 4317;

export async function serve(settings: Settings, config: FileConfig, log: Logger): Promise<Service> {
  const configs = projectsIn(config);
  const keys = new Keys(settings.keys, configs, Boolean(config.sign_in));
  const onStop = new StopSteps();
  let setApp = (_: App) => {};
  const http = await listen(settings, new Promise((resolve) => (setApp = resolve)));
  const stop = async () => {
    await http.close();
    await onStop.run();
  };

  try {
    onStop.add(await lockFolder(settings.data));
    const addressesOf = await findClickHouse(settings, configs, log, onStop);
    const capacity = {
      spool: new SharedCapacity(settings.spoolLimit),
      memory: new SharedCapacity(MAX_BYTES_IN_FLIGHT),
    };
    await countRemovedSpools(settings.data, configs, capacity.spool, log);
    const threads = new AnalysisThreads();
    onStop.add(() => threads.stop());
    const shared = { settings, capacity, threads, log, url: http.url };
    const open = await openProjects(configs, addressesOf, shared, onStop);

    const projects = new Map(open.map(({ collector }) => [collector.project, collector]));
    const installation: Installation = { settings, config, keys, log, projects };
    installation.signIn = await startSignIn(installation, addressesOf(DEFAULT_PROJECT), onStop);
    const grpc = await startGrpc(installation);
    if (grpc) onStop.add(grpc.close);
    await Promise.all(open.map(({ collector, steps }) => startProject(collector, steps)));
    onStop.add(watchIdleProjects(installation));
    setApp(createApp(installation));
    const { pipeline, storage, alerting, health } = defaultProject(installation);
    const [clickhouse] = addressesOf(DEFAULT_PROJECT).writers;
    return { url: http.url, grpcAddress: grpc?.address, clickhouse, pipeline, storage, alerting, health, stop };
  } catch (error) {
    void http.close();
    await onStop.run();
    throw error;
  }
}

/** Returns where each project's database is, and who may read it. */
async function findClickHouse(
  settings: Settings,
  configs: Map<string, ProjectConfig>,
  log: Logger,
  onStop: StopSteps,
): Promise<(project: string) => Addresses> {
  const [first, ...others] = settings.clickhouse;
  if (first) {
    const readerOf = (project: string) => configs.get(project)?.clickhouse_reader ?? settings.clickhouseReader ?? first;
    return (project) => projectAddresses(project, [first, ...others], readerOf(project));
  }
  for (const [project, { clickhouse_reader }] of configs) {
    if (!clickhouse_reader) continue;
    throw new UserError(
      `projects.${project}.clickhouse_reader applies only to an external ClickHouse server: add --clickhouse URL`,
    );
  }
  const embedded = await startEmbedded({
    folder: embeddedFolder(settings.data),
    engineScript: builtFile("engine.js"),
    httpPort: settings.embeddedPort,
    projects: [...configs.keys()],
    onRestart: (reason) => log.error(`the embedded ClickHouse stopped (${reason}); starting it again`),
  });
  onStop.add(embedded.stop);
  return (project) => projectAddresses(project, [embedded.writer], embedded.readerOf(project));
}

async function startSignIn(
  { settings, config, keys, projects, log }: Installation,
  { writers }: Addresses,
  onStop: StopSteps,
): Promise<SignIn | undefined> {
  if (!config.sign_in) return undefined;
  if (!keys.allowsIngest)
    log.warn(
      "sign_in closes ingest to anonymous senders, and no key can send spans: set RUNLIGHT_INGEST_KEYS, or a project's ingest_keys",
    );
  const { SignIn } = await import("./auth/sign-in/sign-in.ts");
  const signIn = new SignIn(config.sign_in, [...projects.keys()], new SignOutTable(writers, settings.cluster), log);
  signIn.start();
  onStop.add(() => signIn.stop());
  return signIn;
}

async function startGrpc(installation: Installation): Promise<GrpcServer | undefined> {
  const { grpcPort } = installation.settings;
  if (grpcPort === "off") return undefined;
  const port = grpcPort === "default" ? DEFAULT_GRPC_PORT : grpcPort;
  const { listenGrpc } = await import("./ingest/grpc.ts");
  return listenGrpc(installation, port).catch((error) => {
    const cause = /EADDRINUSE/.test(errorMessage(error)) ? "is taken" : `cannot be used (${errorMessage(error)})`;
    const message = `the gRPC port ${port} ${cause}: choose another with --grpc-port, or --grpc-port off`;
    if (grpcPort !== "default") throw new UserError(message);
    installation.log.warn(message);
    return undefined;
  });
}
