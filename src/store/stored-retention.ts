/** Reads the retention that is in effect from the tables' own TTLs, which every node of a cluster has. */
import { EXPIRING, type ExpiringTable, type Retention, type TtlDays } from "./retention.ts";

const OWN_TTL = String.raw`(?:toDateTime\(received_at\)|\(toDateTime\(toStartOfMonth\(received_at\), 'UTC'\) \+ toIntervalMonth\(1\)\)) \+ toIntervalDay\((\d+)\)`;

/** `definition` is the table's `create_table_query` in `system.tables`. */
export function parseTtlDays(table: ExpiringTable, definition: string): TtlDays {
  const days = (pattern: string) => {
    const match = new RegExp(pattern).exec(definition);
    return match ? Number(match[1]) : null;
  };
  // One statement sets the TTL of all content columns, so the first stands for the others.
  const [column] = Object.keys(EXPIRING[table].content);
  return {
    rows: days(` ENGINE = .* TTL ${OWN_TTL} SETTINGS `),
    content: days(`\`${column}\` [^\`]*? TTL ${OWN_TTL}`),
  };
}

/**
 * Returns the periods that the tables show, with `recorded` for those that they do not show. Where tables or nodes
 * disagree, the longest period wins, because a shorter one would delete data.
 */
export function retentionInEffect(tables: { table: ExpiringTable; ttl: TtlDays }[], recorded: Retention): Retention {
  const shown: Retention = {};
  const atLeast = (period: keyof Retention, days: number) => {
    shown[period] = Math.max(shown[period] ?? 0, days);
  };
  let isContentExact = false;
  for (const { table, ttl } of tables) {
    if (ttl.rows !== null) atLeast(EXPIRING[table].period, ttl.rows);
    if (ttl.content === null) continue;
    // Content that lives as long as its row only shows that its own period is no shorter than the row's.
    atLeast("content_days", Math.min(ttl.content, ttl.rows ?? ttl.content));
    isContentExact ||= ttl.rows === null || ttl.content < ttl.rows;
  }
  if (!isContentExact && recorded.content_days !== undefined) atLeast("content_days", recorded.content_days);
  return { ...recorded, ...shown };
}
