#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import manifest from "../package.json" with { type: "json" };
import { errorMessage } from "../src/input/errors.ts";
import { warn } from "./terminal.ts";

/** Only the command that was asked for is loaded, which halves the time that a short one takes. */
const COMMANDS = new Map<string, () => Promise<Command>>([
  ["serve", async () => (await import("./commands/serve.ts")).serveCommand],
  ["demo", async () => (await import("./commands/demo.ts")).demoCommand],
  ["drain", async () => (await import("./commands/drain.ts")).drainCommand],
  ["import", async () => (await import("./commands/import.ts")).importCommand],
  ["sql", async () => (await import("./commands/sql.ts")).sqlCommand],
  ["dashboards", async () => (await import("./commands/dashboards.ts")).dashboardsCommand],
  ["runs", async () => (await import("./commands/runs.ts")).runsCommand],
  ["show", async () => (await import("./commands/show.ts")).showCommand],
  ["query", async () => (await import("./commands/query.ts")).queryCommand],
  ["postmortem", async () => (await import("./commands/postmortem.ts")).postmortemCommand],
  ["replay", async () => (await import("./commands/replay.ts")).replayCommand],
  ["export", async () => (await import("./commands/export.ts")).exportCommand],
  ["trials", async () => (await import("./commands/trials.ts")).trialsCommand],
  ["consistency", async () => (await import("./commands/consistency.ts")).consistencyCommand],
  ["gate", async () => (await import("./commands/gate.ts")).gateCommand],
  ["coverage", async () => (await import("./commands/coverage.ts")).coverageCommand],
  ["mcp", async () => (await import("./commands/mcp.ts")).mcpCommand],
  ["relabel", async () => (await import("./commands/relabel.ts")).relabelCommand],
  ["delete", async () => (await import("./commands/delete.ts")).deleteCommand],
]);

const FOOTER = `
Commands other than serve, demo, drain and dashboards talk to the collector at RUNLIGHT_URL, with RUNLIGHT_API_KEY.
Exit codes: 0 fine, 1 the thing checked failed, 2 it could not be done.`;

const program = new Command("runlight")
  .description("An OpenTelemetry collector for AI agents: which runs failed, why, and who is to blame.")
  .version(manifest.version)
  .enablePositionalOptions()
  .addHelpText("after", FOOTER)
  .exitOverride();
const asked = COMMANDS.get(process.argv[2] ?? "");
for (const load of asked ? [asked] : COMMANDS.values()) program.addCommand((await load()).exitOverride());

// Deployment tools often set a variable to nothing when they mean to leave it out.
for (const [name, value] of Object.entries(process.env)) {
  if (name.startsWith("RUNLIGHT_") && value === "") delete process.env[name];
}
// A reader such as `head` may leave early.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) warn(`runlight: ${errorMessage(error).replace(/\s*\n\s*/g, " ")}`);
  if (process.env.RUNLIGHT_LOG_LEVEL === "debug") console.error(error);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
}
// Whatever is left running, such as a connection to a server that hangs, must not hold the process.
process.stdout.write("", () => process.stderr.write("", () => process.exit()));
