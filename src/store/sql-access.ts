/**
 * Limits what one caller's SQL can read, in two steps. `assertReadable` decides which views and tables a query may name.
 * The views that a caller without content may name hide their texts when the query has the setting `HIDING_SETTINGS`.
 * ClickHouse does that below the caller's filters, so no filter or error message can reveal a text.
 */
import type { ClickHouseSettings } from "@clickhouse/client";
import { HIDDEN } from "../output/hidden-content.ts";
import { QueryError } from "./sql-guard.ts";

export interface SqlAccess {
  content: boolean;
  audit: boolean;
}

export const FULL_ACCESS: SqlAccess = { content: true, audit: true };

/** The query is valid, but this caller may not run it. */
export class AccessError extends QueryError {}

/** A view that is not listed here is refused. One that is listed must pass each column with content to `hideable`. */
export const VIEWS_WITHOUT_CONTENT: ReadonlySet<string> = new Set([
  "alert_events",
  "audit_events",
  "conversations",
  "findings",
  "judge_calls",
  "problem_rollup",
  "problem_rollup_gaps",
  "problem_statuses",
  "problems",
  "reviews",
  "rollup_hours",
  "rollups",
  "run_times",
  "runs",
  "runs_by_model",
  "runs_by_request_model",
  "runs_with_calls",
  "steps",
  "steps_by_run",
]);

const AUDIT_TABLES = ["audit_events", "stored_audit_events", "stored_audit_events_local"];

const HIDING_COMMENT = "runlight: content hidden";

/**
 * A setting of our own would need a change to the server's configuration, and `log_comment` needs none. The query cache
 * leaves that setting out of its keys, so it could return another caller's result.
 */
export const HIDING_SETTINGS: ClickHouseSettings = { log_comment: HIDING_COMMENT, use_query_cache: 0 };

/** An expression for views. It is a constant within a query. */
export const HIDES_CONTENT = `(getSetting('log_comment') = '${HIDING_COMMENT}')`;

/** An expression for views: the text, or `[hidden]` for a caller without content. An empty text stays empty. */
export const hideable = (text: string): string => `if(${HIDES_CONTENT} AND ${text} != '', '${HIDDEN}', ${text})`;

/** Says whether the setting reaches the server, which a proxy can prevent, and lists the database's tables and views. */
export const DESCRIBE_ACCESS = `
  SELECT ${HIDES_CONTENT} AS hides, groupArray(name) AS tables FROM system.tables WHERE database = currentDatabase()`;

export const canRead = (table: string, { content, audit }: SqlAccess): boolean =>
  (audit || !AUDIT_TABLES.includes(table)) && (content || VIEWS_WITHOUT_CONTENT.has(table));

/** `named` has every name in the query that may be a table. Only those in `tables` are, as a subquery can have a name. */
export function assertReadable(named: string[], access: SqlAccess, tables: string[] = AUDIT_TABLES): void {
  const refused = tables.find((table) => named.includes(table) && !canRead(table, access));
  if (refused === undefined) return;
  throw new AccessError(
    AUDIT_TABLES.includes(refused) && !access.audit
      ? `only an admin may read ${refused}`
      : `content is hidden from you, so you cannot read or search ${refused}`,
  );
}
