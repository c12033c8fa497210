import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { createLog } from "../../collector/runtime/log.ts";
import { HIGHLIGHTS } from "../demo/timeline.ts";
import { addServeFlags, type ServeFlags, settingsOf } from "../serve-flags.ts";
import { plural, print } from "../terminal.ts";
import { stopSignal } from "./serve.ts";

/** The flags that say where data goes are left out, so that no variable can send simulated runs to a real store. */
const FLAGS = ["port", "host", "allow-hosts", "insecure", "embedded-port", "log-level"];
const serveFlags = addServeFlags(new Command());

export const demoCommand = new Command("demo")
  .description("serve a simulated day of several agents, on scratch data")
  .action(async (flags: Partial<ServeFlags>) => {
    const stopping = new AbortController();
    void stopSignal().then(() => stopping.abort());
    const data = await mkdtemp(join(tmpdir(), "runlight-demo-"));
    try {
      const given: ServeFlags = { ...serveFlags.opts<ServeFlags>(), ...flags, data, grpcPort: "off" };
      const settings = settingsOf(given);
      print("Simulating a day of five agents…");
      const { runDemo } = await import("../demo/demo.ts");
      const onReady = (url: string, runs: number) => print(...banner(url, runs));
      await runDemo(settings, { log: createLog(given.logLevel), stop: stopping.signal, onReady });
    } finally {
      await rm(data, { recursive: true, force: true, maxRetries: 5 });
    }
  });
for (const option of serveFlags.options) if (FLAGS.includes(option.name())) demoCommand.addOption(option);

const banner = (url: string, runs: number): string[] => [
  "",
  `The demo is ready at ${url}/`,
  `Its ${plural(runs, "run")} are simulated, and no provider is called. The labels come from the real detectors.`,
  "",
  ...HIGHLIGHTS.map(([when, what]) => `  ${when.padEnd(10)}${what}`),
  "",
  "Ctrl-C stops it and removes its data.",
];
