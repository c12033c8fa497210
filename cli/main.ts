#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import manifest from "../package.json" with { type: "json" };
import { errorMessage } from "../src/input/errors.ts";
import { Client } from "./client.ts";
import { addProjectFlag } from "./project-flag.ts";
import { warn } from "./terminal.ts";

/** Only the requested command is loaded, which halves the time that a short command takes. */
const COMMANDS = new Map<string, () => Promise<Command>>([
  ["serve", async () => (await import("./commands/serve.ts")).serveCommand],
  ["demo", async () => (await import("./commands/demo.ts")).demoCommand],
  ["doctor", async () => (await import("./commands/doctor.ts")).doctorCommand],
  ["drain", async () => (await import("./commands/drain.ts")).drainCommand],
  ["import", async () => (await import("./commands/import.ts")).importCommand],
  ["sql", async () => (await import("./commands/sql.ts")).sqlCommand],
  ["dashboards", async () => (await import("./commands/dashboards.ts")).dashboardsCommand],
  ["runs", async () => (await import("./commands/runs.ts")).runsCommand],
  ["show", async () => (await import("./commands/show.ts")).showCommand],
  ["attributes", async () => (await import("./commands/attributes.ts")).attributesCommand],
  ["problems", async () => (await import("./commands/problems.ts")).problemsCommand],
  ["labels", async () => (await import("./commands/labels.ts")).labelsCommand],
  ["review", async () => (await import("./commands/review.ts")).reviewCommand],
  ["reviews", async () => (await import("./commands/reviews.ts")).reviewsCommand],
  ["conversations", async () => (await import("./commands/conversations.ts")).conversationsCommand],
  ["breakdown", async () => (await import("./commands/breakdown.ts")).breakdownCommand],
  ["prompts", async () => (await import("./commands/prompts.ts")).promptsCommand],
  ["alerts", async () => (await import("./commands/alerts.ts")).alertsCommand],
  ["silence", async () => (await import("./commands/silence.ts")).silenceCommand],
  ["query", async () => (await import("./commands/query.ts")).queryCommand],
  ["postmortem", async () => (await import("./commands/postmortem.ts")).postmortemCommand],
  ["replay", async () => (await import("./commands/replay.ts")).replayCommand],
  ["export", async () => (await import("./commands/export.ts")).exportCommand],
  ["trials", async () => (await import("./commands/trials.ts")).trialsCommand],
  ["consistency", async () => (await import("./commands/consistency.ts")).consistencyCommand],
  ["gate", async () => (await import("./commands/gate.ts")).gateCommand],
  ["coverage", async () => (await import("./commands/coverage.ts")).coverageCommand],
  ["judge", async () => (await import("./commands/judge.ts")).judgeCommand],
  ["mcp", async () => (await import("./commands/mcp.ts")).mcpCommand],
  ["relabel", async () => (await import("./commands/relabel.ts")).relabelCommand],
  ["delete", async () => (await import("./commands/delete.ts")).deleteCommand],
  ["audit", async () => (await import("./commands/audit.ts")).auditCommand],
  ["backup", async () => (await import("./commands/backup.ts")).backupCommand],
  ["restore", async () => (await import("./commands/restore.ts")).restoreCommand],
]);

/** These serve every project, and the other commands can name one. */
const SERVERS = ["serve", "demo"];

const FOOTER = `
Run "runlight demo" to try Runlight on simulated data.
Run "runlight help COMMAND" to see a command's options.

Environment variables, for all commands except serve, demo, drain, restore and dashboards:
  RUNLIGHT_URL      the collector's address (default: http://127.0.0.1:4318)
  RUNLIGHT_API_KEY  the API key, if the collector requires one
  RUNLIGHT_PROJECT  the project, like --project; drain, restore and dashboards read it too

Exit codes:
  0  the command succeeded
  1  the command ran and found a failure, such as a release that fails the gate
  2  the command could not do its work`;

const program = new Command("runlight")
  .description(
    "Runlight is an OpenTelemetry collector for AI agents. It shows which runs failed, why, and who is to blame.",
  )
  .version(manifest.version)
  .enablePositionalOptions()
  .addHelpText("after", FOOTER)
  .exitOverride();
const requested = COMMANDS.get(process.argv[2] ?? "");
for (const load of requested ? [requested] : COMMANDS.values()) {
  const command = (await load()).exitOverride();
  program.addCommand(SERVERS.includes(command.name()) ? command : addProjectFlag(command));
}

// Deployment tools often set a variable to an empty string when they mean to leave it unset.
for (const [name, value] of Object.entries(process.env)) {
  if (name.startsWith("RUNLIGHT_") && value === "") delete process.env[name];
}
// A program that reads the output, such as `head`, may close the pipe early. That is not an error.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof CommanderError)) warn(`runlight: ${errorMessage(error).replace(/\s*\n\s*/g, " ")}`);
  if (process.env.RUNLIGHT_LOG_LEVEL === "debug") console.error(error);
  process.exitCode = error instanceof CommanderError && error.exitCode === 0 ? 0 : 2;
}
if (Client.warning) warn(`warning: ${Client.warning}`);
// Exit once the output is written, so that an open handle, such as a connection to a hung server, cannot keep the
// process alive.
process.stdout.write("", () => process.stderr.write("", () => process.exit()));
