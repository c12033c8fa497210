import { type Address, Connection } from "./connection.ts";
import { JSON_FORMAT, readJsonReply } from "./json-reply.ts";

/**
 * The databases on which a user has any grant, even if it is only on one table or comes from a role or a wildcard. The
 * query has no settings, because a read-only profile may forbid them.
 */
export async function databasesOpenTo(user: Address, timeoutMs: number): Promise<string[]> {
  const connection = new Connection({ ...user, database: "system" }, timeoutMs);
  const { rows } = await connection
    .request({ query: `SHOW DATABASES FORMAT ${JSON_FORMAT}`, settings: {} }, ({ body }) =>
      readJsonReply<{ name: string }>(body),
    )
    .finally(() => connection.close());
  return rows.map(({ name }) => name);
}
