/** Records the requests to a route that declares `audit`. */
import type { AuditAction, AuditOutcome, AuditSubject } from "../../src/audit/event.ts";
import type { Caller } from "../auth/caller.ts";
import { ApiError } from "../http/api-error.ts";
import type { AuditLog } from "./audit-log.ts";

export interface Audit<Input = unknown, Reply = unknown> {
  action: AuditAction;
  /** Without it, every request is recorded. The input is absent if the caller lacks the route's permission. */
  when?(input?: Input): boolean;
  /** The reply is absent if the request failed. */
  subject?(input: Input, reply?: Reply): AuditSubject;
}

/** A script can run many of these a second, so their replies do not wait for the insert. */
const QUERIES: readonly AuditAction[] = ["run_sql", "run_query", "check_rule"];

/** Runs the request, and records how it ended. */
export async function audited<Input, Reply>(
  { action, when, subject }: Audit<Input, Reply>,
  { audit, caller, input }: { audit: AuditLog; caller: Caller; input: Input },
  handle: () => Promise<Reply>,
): Promise<Reply> {
  if (when && !when(input)) return handle();
  const at = Date.now();
  const record = (outcome: AuditOutcome, reply?: Reply) =>
    audit.record({ at, caller: caller.name, action, outcome, ...subject?.(input, reply) });
  let reply: Reply;
  try {
    reply = await handle();
  } catch (error) {
    record(ApiError.of(error).status === 403 ? "refused" : "failed");
    throw error;
  }
  record("ok", reply);
  if (!QUERIES.includes(action)) await audit.flush();
  return reply;
}

/** The request's body is not read, so the event has no subject. */
export function recordRefusal({ action, when }: Audit, audit: AuditLog, caller: Caller): void {
  if (!when || when()) audit.record({ at: Date.now(), caller: caller.name, action, outcome: "refused" });
}
