import { createHash } from "node:crypto";

/** Stands for an erased user in the audit log. Whoever knows the id can then show that it was erased, and by whom. */
export const hashedUser = (id: string): string => `sha256:${createHash("sha256").update(id).digest("hex")}`;
