import { resolve } from "node:path";
import { z } from "zod";
import { BackupError, backupName, CLUSTER_REFUSAL } from "../../../src/store/backup.ts";
import { backupsFolder } from "../../../src/store/embedded/config-files.ts";
import { embeddedFolder } from "../../settings.ts";
import { route } from "../route.ts";
import { backupSchema } from "../schemas/maintenance.ts";

export const backupRoute = route({
  method: "POST",
  path: "/api/v1/backup",
  summary: "Backs up the database, including everything that this collector has accepted.",
  permission: "admin",
  input: z.strictObject({
    name: backupName.optional().describe("The backup's name. The default is the current time in UTC."),
    disk: z.string().min(1).optional().describe("A ClickHouse disk to write to, in place of its backups folder."),
  }),
  output: backupSchema,
  async handle({ name = nameForNow(), disk }, { pipeline, storage, settings, log }) {
    const embedded = settings.clickhouse.length === 0;
    if (settings.cluster) throw new BackupError(CLUSTER_REFUSAL);
    if (embedded && disk) throw new BackupError("the embedded ClickHouse has no disks: leave out the disk");
    await pipeline.flush(false);
    await storage.backUp({ name, disk });
    // A proxy may have closed the request by now, and then the log is the only sign that the backup is whole.
    log.info(`the backup ${name} is complete`);
    const path = embedded ? resolve(backupsFolder(embeddedFolder(settings.data)), name) : null;
    return { name, disk: disk ?? null, path };
  },
});

const nameForNow = (): string => new Date().toISOString().replace(/[-:]|\.\d+/g, "");
