import type { Membership, Permission } from "../caller.ts";

/** From the least powerful to the most. */
export const ROLES = ["viewer", "responder", "admin"] as const;
export type Role = (typeof ROLES)[number];

export const EVERY_PROJECT = "*";

/** No role may send telemetry. That takes a key. */
export const ROLE_PERMISSIONS: Record<Role, ReadonlySet<Permission>> = {
  viewer: new Set(["read"]),
  responder: new Set(["read", "write"]),
  admin: new Set(["read", "write", "admin"]),
};

export interface RoleMapping {
  group: string;
  project: string;
  role: Role;
  content: boolean;
}

/** Groups only add: in each project a person has their highest role, and sees content if any of their groups does. */
export function membershipsOf(groups: string[], mappings: RoleMapping[], projects: string[]): Membership[] {
  const own = mappings.filter(({ group }) => groups.includes(group));
  return projects.flatMap((project) => {
    const here = own.filter((mapping) => mapping.project === project || mapping.project === EVERY_PROJECT);
    const role = ROLES.findLast((each) => here.some((mapping) => mapping.role === each));
    return role ? { project, role, seesContent: here.some(({ content }) => content) } : [];
  });
}
