import { ApiError } from "../http/api-error.ts";

export type Permission = "ingest" | "read" | "write" | "admin";

/** Who made a request, and what they may do. It is resolved once for each request, over HTTP and gRPC alike. */
export interface Caller {
  /** Safe to store and to show, as in `write key 3fa2c1` or `anonymous`. */
  name: string;
  /** The only project that the request can reach. */
  project: string;
  /** What the caller may do in that project. */
  permissions: ReadonlySet<Permission>;
  /** If false, the caller gets figures, names and labels, but no prompt, reply, tool argument, result or quotation. */
  seesContent: boolean;
  /** Set for the installation's admin, who may choose any project. */
  allProjects?: true;
}

const NEEDED: Record<Permission, string> = {
  ingest: "a key for ingest, or an admin key",
  read: "a key for read, or an admin key",
  write: "a write key (RUNLIGHT_WRITE_KEYS), or an admin key",
  admin: "an admin key",
};

/** The key is known, but may not do this. */
export class PermissionError extends ApiError {}

export function requirePermission(caller: Caller, permission: Permission): void {
  if (!caller.permissions.has(permission)) throw new PermissionError(403, `this needs ${NEEDED[permission]}`);
}
