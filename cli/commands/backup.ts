import { Command } from "commander";
import type { Backup } from "../../collector/api/schemas/maintenance.ts";
import { DEFAULT_PROJECT } from "../../src/input/project.ts";
import { Client } from "../client.ts";
import { projectOption } from "../project-flag.ts";
import { print, printable, printJson } from "../terminal.ts";

export const backupCommand = new Command("backup")
  .summary("back up the database of a running collector")
  .description(
    "Back up the database while the collector runs. The backup includes every span that the collector has acknowledged. ClickHouse writes it, to its own backups folder or to one of its disks.",
  )
  .argument("[name]", "the backup's name; a name that ends in .tar gives one file (default: the current time in UTC)")
  .option("--disk <name>", "write to this disk of an external ClickHouse server, such as an S3 disk")
  .addOption(projectOption("back up only this project; by default, a key in RUNLIGHT_ADMIN_KEYS backs up all of them"))
  .option("--json", "print the result as JSON: {name, disk, path, projects}")
  .action(async (name: string | undefined, { disk, json }: { disk?: string; json?: boolean }) => {
    const client = new Client();
    const scope = client.project && "project";
    const backup = await client.post<Backup>("/api/v1/backup", { name, disk, scope });
    if (json) return printJson(backup);
    print(printable(`Wrote the backup ${backup.name} to ${placeOf(backup)}.`));
    // A collector of an earlier release lists none.
    const { projects = [] } = backup;
    if (scope || projects.some((project) => project !== DEFAULT_PROJECT))
      print(printable(`It holds ${projects.length === 1 ? "the project" : "the projects"} ${projects.join(", ")}.`));
  });

function placeOf({ disk, path }: Backup): string {
  if (path) return `${path} on the collector's machine`;
  return disk ? `ClickHouse's disk ${disk}` : "the backups folder of the ClickHouse server";
}
