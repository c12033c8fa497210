import { resolve } from "node:path";
import { setFlagsFromString } from "node:v8";
import { Command } from "commander";
import { createLog } from "../../collector/runtime/log.ts";
import type { Service } from "../../collector/serve.ts";
import { addServeFlags, type ServeFlags, settingsOf } from "../serve-flags.ts";
import { print, warn } from "../terminal.ts";

export const serveCommand = addServeFlags(new Command("serve"))
  .description("receive telemetry, label runs and serve the console")
  .addHelpText(
    "after",
    "\nKeys come from RUNLIGHT_INGEST_KEYS, RUNLIGHT_READ_KEYS and RUNLIGHT_ADMIN_KEYS, each a comma-separated list.",
  )
  .action(async (flags: ServeFlags) => {
    const interrupted = stopSignal();
    const service = await startService(flags);
    print(...banner(service, flags));
    await interrupted;
    await service.stop();
  });

const V8_FLAGS = [
  // With memory to spare, V8 lets each heap fill with garbage to four times what it needs.
  "--heap-growing-percent=100",
  // Objects that outlive one batch look long-lived to V8, which then makes all like them where freeing costs most.
  "--no-allocation-site-pretenuring",
];

export async function startService(flags: ServeFlags): Promise<Service> {
  const settings = settingsOf(flags);
  for (const flag of V8_FLAGS) setFlagsFromString(flag);
  // Loaded here, so that the other commands start quickly.
  const [{ serve }, { loadConfig }] = await Promise.all([
    import("../../collector/serve.ts"),
    import("../../collector/config.ts"),
  ]);
  return serve(settings, await loadConfig(flags.config), createLog(flags.logLevel));
}

/** npm passes a terminal's Ctrl-C on, so one press can arrive twice. */
const DUPLICATE_SIGNAL_MS = 500;

/** Resolves at the first signal to stop. A later one ends the process at once, which the spool makes safe. */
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

function banner({ url, grpcAddress, clickhouse }: Service, flags: ServeFlags): string[] {
  return [
    "Runlight is ready.",
    `  Send spans to  ${url} (OTLP/HTTP)${grpcAddress ? ` or ${grpcAddress} (OTLP/gRPC)` : ""}`,
    `  Look at them   ${url}/`,
    `  Stored in      ${flags.clickhouse ? `${clickhouse.url}/${clickhouse.database}` : `${resolve(flags.data)} (embedded ClickHouse)`}`,
  ];
}
