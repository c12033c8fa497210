import { createTable, type Layout, localTable, onCluster, type TableDefinition } from "../layout.ts";

const DEFAULT_DAYS = 400;

const ttl = (days: number): string => `TTL toDateTime(at) + INTERVAL ${days} DAY`;

/**
 * Each event has a random id, so an insert that is repeated adds nothing. `normalizeQuery` puts `?` in place of every
 * value and drops the comments, so the stored SQL has no phrase and no user's id that an erasure would have to find.
 */
const AUDIT_EVENTS: TableDefinition = {
  name: "stored_audit_events",
  columns: `
    at DateTime64(6, 'UTC'),
    id String,
    caller String,
    action LowCardinality(String),
    outcome LowCardinality(String),
    targets Array(String),
    details String,
    sql_as_sent String EPHEMERAL,
    sql String DEFAULT normalizeQuery(sql_as_sent) CODEC(ZSTD(1))`,
  engine: ["ReplacingMergeTree"],
  keys: `ORDER BY (at, id) ${ttl(DEFAULT_DAYS)} SETTINGS fsync_after_insert = 1, fsync_part_directory = 1`,
  shardBy: "id",
};

export const auditEvents = (layout: Layout): string[] => createTable(AUDIT_EVENTS, layout);

export const auditEventsTtl = (days: number, layout: Layout): string =>
  `ALTER TABLE ${localTable(AUDIT_EVENTS.name, layout)} ${onCluster(layout)} MODIFY ${ttl(days)}`;
