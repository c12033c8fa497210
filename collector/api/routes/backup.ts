import { resolve } from "node:path";
import { z } from "zod";
import { DEFAULT_PROJECT, nameInProject } from "../../../src/input/project.ts";
import { BackupError, backupName, CLUSTER_REFUSAL } from "../../../src/store/backup.ts";
import { backupsFolder } from "../../../src/store/embedded/config-files.ts";
import { ApiError } from "../../http/api-error.ts";
import { projectsWithSpool } from "../../projects/spools.ts";
import { embeddedFolder } from "../../settings.ts";
import { route } from "../route.ts";
import { backupSchema } from "../schemas/maintenance.ts";

export const backupRoute = route({
  method: "POST",
  path: "/api/v1/backup",
  summary: "Backs up the database, including everything that this collector has accepted.",
  permission: "admin",
  hidesContent: true,
  input: z.strictObject({
    name: backupName.optional().describe("The backup's name. The default is the current time in UTC."),
    disk: z.string().min(1).optional().describe("A ClickHouse disk to write to, in place of its backups folder."),
    scope: z
      .enum(["installation", "project"])
      .optional()
      .describe(
        "`installation` is every project, even one that has left the config file. It is the default for a key in RUNLIGHT_ADMIN_KEYS that chooses no other project, and no other caller may ask for it.",
      ),
  }),
  output: backupSchema,
  async handle({ name = nameForNow(), disk, scope }, { project, everyProject, pipeline, storage, settings, log }) {
    const embedded = settings.clickhouse.length === 0;
    if (settings.cluster) throw new BackupError(CLUSTER_REFUSAL);
    if (embedded && disk) throw new BackupError("the embedded ClickHouse has no disks: leave out the disk");
    const all = project === DEFAULT_PROJECT && scope !== "project" ? everyProject : undefined;
    if (scope === "installation" && !all)
      throw new ApiError(403, "a backup of the installation needs a key in RUNLIGHT_ADMIN_KEYS, and no other project");

    await pipeline.flush(false);
    for (const other of all?.values() ?? []) {
      if (other.project !== project && other.spool.bytes > 0) await other.pipeline.flush(false);
    }
    // On a shared server, `runlight_staging` may be another installation, which a restore of this backup would overwrite.
    const isOwn = (unknown: string) => {
      if (!embedded)
        log.warn(
          `the backup ${name} leaves out the database ${nameInProject(storage.databaseName, unknown)}: if it is a project of this installation, add ${unknown} to the config file`,
        );
      return embedded;
    };
    let projects = [project];
    if (all) {
      const known = [...all.keys(), ...(await projectsWithSpool(settings.data))];
      projects = await storage.backUpAll({ name, disk }, known, isOwn);
    } else await storage.backUp({ name, disk }, project);
    // A proxy may have closed the request by now, and then the log is the only sign that the backup is whole.
    log.info(`the backup ${name} is complete`);
    const path = embedded ? resolve(backupsFolder(embeddedFolder(settings.data)), name) : null;
    return { name, disk: disk ?? null, path, projects };
  },
  audit: {
    action: "backup",
    subject: ({ name, disk }, reply) => ({
      targets: [reply?.name ?? name],
      details: { disk, projects: reply?.projects.length },
    }),
  },
});

const nameForNow = (): string => new Date().toISOString().replace(/[-:]|\.\d+/g, "");
