import { createTable, type Layout, localTable, onCluster, type TableDefinition } from "../layout.ts";

/** The sort key is the whole event, so an insert that is repeated adds nothing. */
const ALERT_EVENTS: TableDefinition = {
  name: "stored_alert_events",
  columns: `
    at DateTime64(6, 'UTC'),
    alert LowCardinality(String),
    fingerprint String,
    state LowCardinality(String),
    labels String,
    value Nullable(Float64),
    started_at DateTime64(6, 'UTC')`,
  engine: ["ReplacingMergeTree"],
  keys: "ORDER BY (at, fingerprint, state) SETTINGS fsync_after_insert = 1, fsync_part_directory = 1",
  shardBy: "fingerprint",
};

export const alertEvents = (layout: Layout): string[] => createTable(ALERT_EVENTS, layout);

export const alertEventsTtl = (days: number, layout: Layout): string =>
  `ALTER TABLE ${localTable(ALERT_EVENTS.name, layout)} ${onCluster(layout)} MODIFY TTL toDateTime(at) + INTERVAL ${days} DAY`;
