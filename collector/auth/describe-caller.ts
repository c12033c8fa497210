import { iso } from "../../src/input/time.ts";
import type { ProjectAccess, Session } from "../api/schemas/session.ts";
import type { Installation } from "../installation.ts";
import type { Caller } from "./caller.ts";
import { ROLE_PERMISSIONS } from "./sign-in/roles.ts";

/** It names only the projects that the caller can open. */
export function sessionOf(caller: Caller, { keys, config, projects }: Installation): Session {
  const { name, person, permissions, seesContent } = caller;
  const ofPerson = person?.memberships.map(
    ({ project, role, seesContent }): ProjectAccess => ({
      name: project,
      role,
      permissions: [...ROLE_PERMISSIONS[role]],
      sees_content: seesContent,
    }),
  );
  const ofKey = (caller.allProjects ? [...projects.keys()] : [caller.project]).map(
    (name): ProjectAccess => ({ name, role: null, permissions: [...permissions], sees_content: seesContent }),
  );
  return {
    kind: person ? "person" : keys.required ? "key" : "anonymous",
    name,
    expires_at: person ? iso(person.expiresAt) : null,
    projects: ofPerson ?? ofKey,
    has_projects: projects.size > 1,
    sign_in_url: config.sign_in ? `${config.sign_in.url}sign-in` : null,
  };
}
