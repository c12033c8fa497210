import { Command, InvalidArgumentError } from "commander";
import { UserError } from "../../src/input/errors.ts";
import { DEFAULT_PROJECT } from "../../src/input/project.ts";
import { CLUSTER_REFUSAL } from "../../src/store/backup.ts";
import { SCHEMA_VERSION } from "../../src/store/migrate.ts";
import { checkedName, chosenProject, projectOption } from "../project-flag.ts";
import { restore } from "../restore.ts";
import { addServeFlags, type ServeFlags, writersOf } from "../serve-flags.ts";
import { plural, print, printJson } from "../terminal.ts";

/** These flags are shared with `serve`, so a collector's environment variables lead `restore` to its database. */
const SHARED = ["data", "clickhouse", "cluster"] as const;

type RestoreFlags = Pick<ServeFlags, (typeof SHARED)[number]> & {
  disk?: string;
  fromDatabase?: string;
  fromProject?: string;
  replace?: boolean;
  json?: boolean;
};

function databaseName(text: string): string {
  if (!/^[A-Za-z_]\w*$/.test(text)) throw new InvalidArgumentError("Expected letters, digits and _ only.");
  return text;
}

export const restoreCommand = new Command("restore")
  .summary("restore a backup while the collector is stopped")
  .description(
    "Restore a backup, and migrate it to this release's schema. Stop every collector that uses the database first. If the restore fails, the database stays as it was.",
  )
  .argument("<backup>", "the backup's name; for the embedded ClickHouse, this can also be a path, such as ./monday");
for (const option of addServeFlags(new Command()).options) {
  if (SHARED.some((name) => name === option.attributeName()))
    restoreCommand.addOption(option.hideHelp(option.attributeName() === "cluster"));
}

restoreCommand
  .option("--disk <name>", "read from this disk of an external ClickHouse server, such as an S3 disk")
  .option("--from-database <name>", "the database's name in the backup, if the target has another name", databaseName)
  .addOption(projectOption("restore only this project (default: every project in the backup)"))
  .option("--from-project <name>", "the project's name in the backup, if --project gives it another", (name) =>
    checkedName(name, "--from-project"),
  )
  .option("--replace", "delete the data that the database holds, once the backup is restored and checked")
  .option("--json", "print the result as JSON: {runs, backup_schema, schema, projects}")
  .action(async (backup: string, flags: RestoreFlags) => {
    const [address, ...otherNodes] = writersOf(flags);
    if (flags.cluster || otherNodes.length > 0) throw new UserError(CLUSTER_REFUSAL);
    const { data, disk, fromDatabase, fromProject, replace = false } = flags;
    const project = chosenProject();
    if (fromProject && !project) throw new UserError("--from-project needs --project, the project to restore into");
    const restored = await restore({ backup, data, address, disk, fromDatabase, project, fromProject, replace });
    const runs = restored.reduce((sum, each) => sum + each.runs, 0);
    const schemaVersion = Math.min(...restored.map((each) => each.schemaVersion));
    const projects = restored.map(({ project, runs }) => ({ project, runs }));

    if (flags.json) return printJson({ runs, backup_schema: schemaVersion, schema: SCHEMA_VERSION, projects });
    if (projects.some((each) => each.project !== DEFAULT_PROJECT))
      print(...projects.map((each) => `Project ${each.project}: ${plural(each.runs, "run")}.`));
    const migrated =
      schemaVersion < SCHEMA_VERSION ? `, and migrated them from schema ${schemaVersion} to ${SCHEMA_VERSION}` : "";
    print(`Restored ${plural(runs, "run")}${migrated}. You can start the collector.`);
  });
