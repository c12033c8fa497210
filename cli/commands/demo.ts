import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command } from "commander";
import { createLog } from "../../collector/runtime/log.ts";
import { HIGHLIGHTS } from "../demo/timeline.ts";
import { addServeFlags, type ServeFlags, settingsOf } from "../serve-flags.ts";
import { plural, print } from "../terminal.ts";
import { stopSignal } from "./serve.ts";

/** The storage flags are left out, so that no environment variable can send simulated runs to a real database. */
const FLAGS = ["port", "host", "allow-hosts", "insecure", "embedded-port", "log-level"];
const serveFlags = addServeFlags(new Command());

export const demoCommand = new Command("demo")
  .summary("try Runlight on a simulated day of agent traffic")
  .description(
    "Start a collector and fill it with a simulated day of five agents, including several incidents. It needs no API key for a model, and its data is in a temporary folder that is removed when it stops.",
  )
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
  `Its ${plural(runs, "run")} are simulated, and no model provider is called. The failures are labelled by the real detectors.`,
  "",
  `Start at ${url}/#/problems, and look for these:`,
  ...HIGHLIGHTS.map(([when, what]) => `  ${when.padEnd(10)}${what}`),
  "",
  "docs/walkthrough.md follows the first of them from its alert to its fix.",
  "Press Ctrl-C to stop the demo and remove its data.",
];
