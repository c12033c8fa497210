import { resolve } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Command } from "commander";
import { createLog } from "../../collector/runtime/log.ts";
import type { Service } from "../../collector/serve.ts";
import { addServeFlags, type ServeFlags, settingsOf } from "../serve-flags.ts";
import { print, printable, warn } from "../terminal.ts";

export const serveCommand = addServeFlags(new Command("serve"))
  .summary("start the collector and its web console")
  .description(
    "Start the collector. It receives OpenTelemetry spans and logs, stores them in ClickHouse, finds the failures in each agent run, and serves the API and the web console.",
  )
  .addHelpText(
    "after",
    `
These environment variables hold the API keys of the project "default". Each holds a comma-separated list:
  RUNLIGHT_INGEST_KEYS  keys that may send telemetry
  RUNLIGHT_READ_KEYS    keys that may read stored data
  RUNLIGHT_WRITE_KEYS   keys that may read, and also silence alerts and resolve problems
  RUNLIGHT_ADMIN_KEYS   keys that may do everything, including deleting data, in every project
The keys of other projects are in the section "projects" of the config file.`,
  )
  .action(async (flags: ServeFlags) => {
    const interrupted = stopSignal();
    const service = await startService(flags);
    print(...banner(service, flags));
    await interrupted;
    await service.stop();
  });

const V8_FLAGS = [
  // When memory is plentiful, V8 lets a heap grow to four times its live size before it collects garbage.
  "--heap-growing-percent=100",
  // When some objects outlive a batch, V8 allocates all similar ones in the old generation, where freeing them costs
  // most.
  "--no-allocation-site-pretenuring",
];

export async function startService(flags: ServeFlags): Promise<Service> {
  for (const flag of V8_FLAGS) setFlagsFromString(flag);
  // Loaded here, so that the other commands start quickly.
  const [{ serve }, { isProtected, loadConfig }] = await Promise.all([
    import("../../collector/serve.ts"),
    import("../../collector/config.ts"),
  ]);
  const config = await loadConfig(flags.config, { notifies: true });
  return serve(settingsOf(flags, isProtected(config)), config, createLog(flags.logLevel));
}

/** npm forwards a terminal's Ctrl-C to its child, so one key press can arrive as two signals. */
const DUPLICATE_SIGNAL_MS = 500;

/**
 * Resolves at the first stop signal. A later signal ends the process at once, which is safe because accepted spans are
 * in the spool.
 */
export function stopSignal(): Promise<void> {
  let firstAt: number | undefined;
  return new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
      process.on(signal, () => {
        if (firstAt !== undefined && Date.now() - firstAt > DUPLICATE_SIGNAL_MS) process.exit(2);
        if (firstAt === undefined && process.stderr.isTTY) warn("Stopping…");
        firstAt ??= Date.now();
        resolve();
      });
    }
  });
}

const KIND_LABELS = { refusal: "Action needed", outage: "Outage", warning: "Warning" };

/** Scripts wait for the words "Runlight is ready", so the first line always begins with them. */
function banner({ url, grpcAddress, clickhouse, health }: Service, flags: ServeFlags): string[] {
  const isBlocked = health.blocking.some(({ cause }) => cause !== "starting");
  return [
    isBlocked
      ? "Runlight is ready to accept spans, but CANNOT STORE them. They wait in its spool."
      : "Runlight is ready.",
    `  Send spans to  ${url} (OTLP/HTTP)${grpcAddress ? ` or ${grpcAddress} (OTLP/gRPC)` : ""}`,
    `  Web console    ${url}/`,
    `  Stored in      ${flags.clickhouse ? `${clickhouse.url}/${clickhouse.database}` : `${resolve(flags.data)} (embedded ClickHouse)`}`,
    ...health.conditions.flatMap(({ kind, message, advice }) => [
      "",
      `  ${KIND_LABELS[kind].padEnd(15)}${printable(message)}`,
      `  What to do     ${advice}`,
    ]),
  ];
}
