import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { loadConfig } from "../../collector/config.ts";
import type { GrafanaOptions } from "../../dashboards/provisioning/files.ts";
import { errorMessage, UserError } from "../../src/input/errors.ts";
import { address, flag } from "../serve-flags.ts";
import { plural, print, printable, printJson } from "../terminal.ts";

interface Flags extends Omit<GrafanaOptions, "clickhouse" | "labels"> {
  out: string;
  config?: string;
  clickhouse: string;
  label?: Record<string, string>;
  json?: boolean;
}

const matching = (pattern: RegExp, expected: string) => (text: string) => {
  if (!pattern.test(text)) throw new InvalidArgumentError(`Expected ${expected}.`);
  return text;
};

function addLabel(text: string, labels: Record<string, string> = {}): Record<string, string> {
  const [name = "", ...value] = matching(/^[A-Za-z]\w*=./, "NAME=VALUE, such as team=agents")(text).split("=");
  return { ...labels, [name]: value.join("=") };
}

export const dashboardsCommand = new Command("dashboards")
  .summary("write dashboards and alert rules for Grafana")
  .description("Write Grafana provisioning files for the ClickHouse data source, the dashboards and the alert rules.")
  .requiredOption("--out <folder>", "the folder to write the files to")
  .addOption(
    flag(
      "--config <file>",
      "the collector's config file, whose objectives and hourly rate are used in panels and alert rules",
    ),
  )
  .option(
    "--clickhouse <url>",
    "the URL at which Grafana reaches ClickHouse, with a read-only user and no password",
    "http://grafana@127.0.0.1:8123/runlight",
  )
  .option(
    "--password-env <name>",
    "the environment variable from which Grafana reads the ClickHouse user's password",
    matching(/^[A-Za-z_]\w*$/, "the name of an environment variable, without $"),
    "RUNLIGHT_GRAFANA_PASSWORD",
  )
  .addOption(
    new Option("--datasource <uid>", "use the ClickHouse data source with this uid in Grafana, instead of creating one")
      .argParser(matching(/^[\w-]{1,40}$/, "a uid of up to 40 letters, digits, _ and -"))
      .conflicts(["clickhouse", "passwordEnv"]),
  )
  .option(
    "--folder <title>",
    "the Grafana folder for the dashboards and alert rules",
    matching(/\S/, "a title"),
    "Runlight",
  )
  .option("--label <name=value>", "add this label to every alert rule; can be repeated", addLabel)
  .option(
    "--runbook-url <url>",
    "the URL of your copy of docs/alerts.md, which each alert links to as its runbook",
    matching(/^https?:\/\/[^\s#{}]+$/, "an http(s) URL"),
  )
  .option(
    "--provisioning-path <folder>",
    "the path at which Grafana will read these files",
    "/etc/grafana/provisioning",
  )
  .option("--json", "print the result as JSON: {files}")
  .action(async ({ out, config, label = {}, json, ...flags }: Flags) => {
    const { password, ...clickhouse } = address("--clickhouse", flags.clickhouse);
    if (password) {
      throw new UserError(`--clickhouse: leave the password out, and set ${flags.passwordEnv} where Grafana runs`);
    }
    // Grafana's SDK is large, so it is loaded only when this command runs.
    const { grafanaFiles } = await import("../../dashboards/provisioning/files.ts");
    const files = grafanaFiles(await loadConfig(config), { ...flags, clickhouse, labels: label });
    try {
      for (const [name, content] of Object.entries(files)) {
        await mkdir(dirname(join(out, name)), { recursive: true });
        await writeFile(join(out, name), content);
      }
    } catch (error) {
      throw new UserError(`cannot write in ${out}: ${errorMessage(error)}`);
    }

    if (json) return printJson({ files: Object.keys(files).map((name) => join(out, name)) });
    print(`Wrote ${plural(Object.keys(files).length, "file")} in ${printable(out)}.`);
    print(
      `Make them available to Grafana at ${printable(flags.provisioningPath)}, and install Grafana's ClickHouse plugin.`,
    );
    if (!flags.datasource)
      print(`Set ${flags.passwordEnv} to the ClickHouse user's password in Grafana's environment.`);
  });
