import { nameInProject } from "../../src/input/project.ts";
import type { Address } from "../../src/store/database.ts";
import type { StorageOptions } from "../../src/store/storage.ts";

export type Addresses = Pick<StorageOptions, "writers" | "reader">;

/** Given the writers of `default`, returns where a project's database is. A reader's own address names no database. */
export function projectAddresses(project: string, writers: Addresses["writers"], reader: Address): Addresses {
  const own = writers.map((each) => ({ ...each, database: nameInProject(each.database, project) }));
  const [first] = own as Addresses["writers"];
  return {
    writers: [first, ...own.slice(1)],
    reader: { ...reader, database: first.database, inCluster: first.inCluster },
  };
}
