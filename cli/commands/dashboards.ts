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
  .description("write Grafana's provisioning files: the data source, the dashboards and the alert rules")
  .requiredOption("--out <folder>", "to write them in")
  .addOption(flag("--config <file>", "for its objectives and hourly rate"))
  .option(
    "--clickhouse <url>",
    "as Grafana reaches it, with a read-only user",
    "http://grafana@127.0.0.1:8123/runlight",
  )
  .option(
    "--password-env <name>",
    "the variable in Grafana's environment that holds that user's password",
    matching(/^[A-Za-z_]\w*$/, "a variable's name, without $"),
    "RUNLIGHT_GRAFANA_PASSWORD",
  )
  .addOption(
    new Option("--datasource <uid>", "use a ClickHouse data source that Grafana already has")
      .argParser(matching(/^[\w-]{1,40}$/, "a uid of up to 40 letters, digits, _ and -"))
      .conflicts(["clickhouse", "passwordEnv"]),
  )
  .option("--folder <title>", "in Grafana, for the dashboards and the rules", matching(/\S/, "a title"), "Runlight")
  .option("--label <name=value>", "on every alert rule; may be repeated", addLabel)
  .option("--runbook-url <url>", "of your copy of docs/alerts.md", matching(/^https?:\/\/[^\s#{}]+$/, "an http(s) URL"))
  .option("--provisioning-path <folder>", "where Grafana will see these files", "/etc/grafana/provisioning")
  .option("--json", "print {files}")
  .action(async ({ out, config, label = {}, json, ...flags }: Flags) => {
    const { password, ...clickhouse } = address("--clickhouse", flags.clickhouse);
    if (password) {
      throw new UserError(`--clickhouse: leave the password out, and set ${flags.passwordEnv} where Grafana runs`);
    }
    // Grafana's SDK is large, and no other command should wait for it.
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
    print(`Grafana must see them in ${printable(flags.provisioningPath)}, and have the ClickHouse plugin.`);
    if (!flags.datasource) print(`Set ${flags.passwordEnv} in its environment.`);
  });
