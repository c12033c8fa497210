import { z } from "zod";

export const flushResultSchema = z
  .object({ flushed: z.literal(true) })
  .meta({ id: "FlushResult", description: "Everything that this collector had accepted is stored and analysed." });

export const deleteResultSchema = z
  .object({ runs: z.int(), traces: z.int() })
  .meta({ id: "DeleteResult", description: "How much was deleted, or would be in a dry run." });

export const relabelPageSchema = z
  .object({
    relabelled: z.int().describe("Runs that were analysed again."),
    expired: z.int().describe("Runs that were left unchanged, because some of their content or spans have expired."),
    faulty: z.int().describe("Runs that were left unchanged, because their analysis failed."),
    next: z.string().nullable().describe("Send this as `after` in the next request. Null when the range is done."),
  })
  .meta({ id: "RelabelPage", description: "What happened to one page of runs." });
export type RelabelPage = z.infer<typeof relabelPageSchema>;

export const backupSchema = z
  .object({
    name: z.string(),
    disk: z.string().nullable().describe("The ClickHouse disk that holds it. Null for the server's backups folder."),
    path: z.string().nullable().describe("Its path on the collector's machine. Null for an external ClickHouse."),
    projects: z.array(z.string()).describe("The projects that it holds."),
  })
  .meta({ id: "Backup", description: "A backup that is complete." });
export type Backup = z.infer<typeof backupSchema>;
