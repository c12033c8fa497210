/** What the audit log records. The names are stored, so they are never changed. */

export const AUDIT_ACTIONS = [
  "create_silence",
  "end_silence",
  "test_receiver",
  "change_problem",
  "review",
  "undo_review",
  "relabel",
  "try_judge",
  "close_runs",
  "delete",
  "export",
  "export_reviews",
  "backup",
  "run_sql",
  "run_query",
  "check_rule",
] as const;
export type AuditAction = (typeof AUDIT_ACTIONS)[number];

/** `refused` means that the caller lacked a permission, or asked for content that is hidden from them. */
export const AUDIT_OUTCOMES = ["ok", "refused", "failed"] as const;
export type AuditOutcome = (typeof AUDIT_OUTCOMES)[number];

/** An erasure does not reach the audit log, so none of this may hold content, a comment or a user's id. */
export interface AuditSubject {
  /** The ids of what was acted on. */
  targets?: (string | undefined)[];
  details?: Record<string, string | number | boolean | undefined>;
  /** Its values and comments are removed before it is stored. */
  sql?: string;
}

export interface AuditEvent extends AuditSubject {
  id: string;
  /** Epoch milliseconds. */
  at: number;
  caller: string;
  action: AuditAction;
  outcome: AuditOutcome;
}
