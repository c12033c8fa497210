import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { loadConfig, projectsIn } from "../../collector/config.ts";
import type { GrafanaOptions } from "../../dashboards/provisioning/files.ts";
import { grafanaNames } from "../../dashboards/provisioning/names.ts";
import { errorMessage, UserError } from "../../src/input/errors.ts";
import { DEFAULT_PROJECT, nameInProject } from "../../src/input/project.ts";
import { loadProjectConfig } from "../project-config.ts";
import { chosenProject, projectOption } from "../project-flag.ts";
import { address, flag } from "../serve-flags.ts";
import { plural, print, printable, printJson } from "../terminal.ts";

interface Flags extends Pick<GrafanaOptions, "datasource" | "runbookUrl" | "provisioningPath"> {
  out: string;
  config?: string;
  clickhouse: string;
  allProjects?: boolean;
  user?: string;
  passwordEnv?: string;
  folder?: string;
  label?: Record<string, string>;
  json?: boolean;
}

const PASSWORD_VARIABLE = "RUNLIGHT_GRAFANA_PASSWORD";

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
  .addOption(projectOption("write the files of this project, which fit into one Grafana beside those of the others"))
  .addOption(
    new Option("--all-projects", "write the files of every project in the config file").conflicts([
      "project",
      "datasource",
      "user",
      "passwordEnv",
    ]),
  )
  .option(
    "--clickhouse <url>",
    "the URL at which Grafana reaches ClickHouse, with a read-only user and no password; a project adds _NAME to the user and the database",
    "http://grafana@127.0.0.1:8123/runlight",
  )
  .option("--user <name>", "the ClickHouse user, in place of the one that --clickhouse gives", matching(/\S/, "a name"))
  .option(
    "--password-env <name>",
    `the environment variable from which Grafana reads the ClickHouse user's password (default: ${PASSWORD_VARIABLE}, with _NAME for a project)`,
    matching(/^[A-Za-z_]\w*$/, "the name of an environment variable, without $"),
  )
  .addOption(
    new Option("--datasource <uid>", "use the ClickHouse data source with this uid in Grafana, instead of creating one")
      .argParser(matching(/^[\w-]{1,40}$/, "a uid of up to 40 letters, digits, _ and -"))
      .conflicts(["clickhouse", "user", "passwordEnv"]),
  )
  .option(
    "--folder <title>",
    'the Grafana folder for the dashboards and alert rules (default: "Runlight", or "Runlight (NAME)" for a project)',
    matching(/\S/, "a title"),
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
  .action(async (flags: Flags) => {
    const { out, config, json } = flags;
    const chosen = chosenProject() ?? DEFAULT_PROJECT;
    const configs = flags.allProjects
      ? projectsIn(await loadConfig(config))
      : new Map([[chosen, await loadProjectConfig(config, () => chosen)]]);
    const projects = [...configs].map(([project, settings]) => ({ settings, options: optionsOf(project, flags) }));
    // Grafana's SDK is large, so it is loaded only when this command runs.
    const { grafanaFiles } = await import("../../dashboards/provisioning/files.ts");
    const files = Object.fromEntries(
      projects.flatMap(({ settings, options }) => Object.entries(grafanaFiles(settings, options))),
    );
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
    for (const { options } of flags.datasource ? [] : projects) {
      const user = printable(options.clickhouse.username);
      print(`Set ${options.passwordEnv} in Grafana's environment to the password of the ClickHouse user ${user}.`);
    }
  });

function optionsOf(project: string, flags: Flags): GrafanaOptions {
  const names = grafanaNames(project === DEFAULT_PROJECT ? undefined : project);
  const passwordEnv = flags.passwordEnv ?? nameInProject(PASSWORD_VARIABLE, project).toUpperCase();
  const { url, username, password, database } = address("--clickhouse", flags.clickhouse);
  if (password) throw new UserError(`--clickhouse: leave the password out, and set ${passwordEnv} where Grafana runs`);
  return {
    ...flags,
    names,
    passwordEnv,
    folder: flags.folder ?? names.title("Runlight"),
    labels: flags.label ?? {},
    clickhouse: {
      url,
      username: flags.user ?? nameInProject(username, project),
      database: nameInProject(database, project),
    },
  };
}
