import type { SqlAccess } from "../../src/store/sql-access.ts";
import { ApiError } from "../http/api-error.ts";

export type Permission = "ingest" | "read" | "write" | "admin";

/** A person's role in one project. */
export interface Membership {
  project: string;
  role: "viewer" | "responder" | "admin";
  seesContent: boolean;
}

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
  /** Set for a person who has signed in. */
  person?: { expiresAt: number; memberships: Membership[] };
}

export const sqlAccessOf = ({ seesContent, permissions }: Caller): SqlAccess => ({
  content: seesContent,
  audit: permissions.has("admin"),
});

const NEEDED: Record<Permission, string> = {
  ingest: "a key for ingest, or an admin key",
  read: "a key for read, or an admin key",
  write: "a write key (RUNLIGHT_WRITE_KEYS), or an admin key",
  admin: "an admin key",
};

const NEEDED_BY_PERSON: Record<Permission, string> = {
  ingest: NEEDED.ingest,
  read: "a role in this project",
  write: "the responder role in this project",
  admin: "the admin role in this project",
};

/** The caller is known, but may not do this. */
export class PermissionError extends ApiError {}

export function requirePermission(caller: Caller, permission: Permission): void {
  if (caller.permissions.has(permission)) return;
  throw new PermissionError(403, `this needs ${(caller.person ? NEEDED_BY_PERSON : NEEDED)[permission]}`);
}
