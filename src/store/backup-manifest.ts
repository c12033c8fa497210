/**
 * ClickHouse cannot list the databases in a backup, so a backup carries a table with the names of its projects. That
 * table is temporary, so no other user sees it, and a failure leaves nothing behind.
 */
import { randomUUID } from "node:crypto";
import { ClickHouseError, type ClickHouseSettings } from "@clickhouse/client";
import type { Database } from "./database.ts";

export const MANIFEST = "runlight_projects";

/** Returns the session in which the table exists. */
export async function createManifest(server: Database, projects: string[]): Promise<ClickHouseSettings> {
  const session = { session_id: randomUUID() };
  await server.command(
    `CREATE TEMPORARY TABLE ${MANIFEST} ENGINE = Memory AS SELECT arrayJoin({projects:Array(String)}) AS project`,
    { projects },
    session,
  );
  return session;
}

/** `restore` runs a RESTORE of its argument. The result is undefined if there is no such backup, or it has no manifest. */
export async function readManifest(
  server: Database,
  restore: (what: string, session: ClickHouseSettings) => Promise<void>,
): Promise<string[] | undefined> {
  const session = { session_id: randomUUID() };
  try {
    await restore(`TEMPORARY TABLE ${MANIFEST}`, session);
  } catch (error) {
    if (error instanceof ClickHouseError && /^BACKUP_(ENTRY_)?NOT_FOUND$/.test(error.type ?? "")) return undefined;
    throw error;
  }
  const rows = await server.rows<{ project: string }>(`SELECT project FROM ${MANIFEST}`, {}, session);
  return rows.map(({ project }) => project);
}
