/** Who is using the console, and what they may do in the project that is open. The collector enforces it. */
import type { ProjectAccess, Session } from "../../collector/api/schemas/session.ts";
import { Store } from "./store.ts";

export interface Access {
  session: Session;
  project: ProjectAccess;
}

/** It is set before any page is shown. */
export const access = new Store<Access | undefined>(undefined);

/** Whether the collector's last answer was that it does not know the caller. */
export const isRefused = new Store(false);

/** Whether the caller may silence, resolve, comment and review. */
export const mayWrite = (): boolean => access.value?.project.permissions.includes("write") ?? false;

export const seesContent = (): boolean => access.value?.project.sees_content ?? false;

/** Says why a control is missing, as in `needsWrite("silence alerts")`. */
export const needsWrite = (action: string): string =>
  `To ${action}, you need ${access.value?.session.kind === "person" ? "the responder role" : "a write key"}.`;
