/** Checks that ClickHouse's own grants let a project's reader into that project's database, and into no other. */
import type { Address } from "../../src/store/database.ts";
import { databasesOpenTo } from "../../src/store/reader-grants.ts";
import { type Condition, condition } from "./conditions.ts";
import { diagnose } from "./diagnose.ts";

export interface ReaderScope {
  reader: Address;
  /** The databases of the other projects. */
  otherDatabases: string[];
}

/** The project's database must exist. Everyone in the project reads the result, so it names no other project. */
export async function readerCondition(
  { reader, otherDatabases }: ReaderScope,
  timeoutMs: number,
): Promise<Condition | undefined> {
  const denied = (reason: string) =>
    condition("reader_denied", `The ClickHouse user that runs this project's queries ${reason}, so they all fail.`);
  try {
    const databases = await databasesOpenTo(reader, timeoutMs);
    if (!databases.includes(reader.database)) return denied(`has no grant on the database \`${reader.database}\``);
    if (!otherDatabases.some((name) => databases.includes(name))) return undefined;
    return condition(
      "projects_not_separated",
      "The ClickHouse user that runs this project's queries has grants on another project's database too, so only Runlight's own check of each query keeps the two apart.",
    );
  } catch (error) {
    if (diagnose(error, false).cause === "authentication") return denied("has a wrong name or password");
    throw error;
  }
}
