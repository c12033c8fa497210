/** What can be wrong with a collector, and what to do about it. The causes are public, as labels and in the API. */
import { LIMIT_FIXES } from "../../src/senders/limits.ts";

/**
 * A `refusal` stops runs from being stored until a person acts. An `outage` stops them too, but may pass by itself.
 * During a `warning`, new runs are stored. The most serious kind is first.
 */
export const KINDS = ["refusal", "outage", "warning"] as const;
export type Kind = (typeof KINDS)[number];

/** A condition's texts never quote an error's message, which can hold a password or a prompt. */
export interface Condition {
  cause: Cause;
  kind: Kind;
  message: string;
  advice: string;
}

const RETRY_SET_ASIDE = "stop the collector, move the files from `spool/refused/` to `spool/`, and start it again";
const OWN_READER =
  "Each project needs a ClickHouse user with `SELECT` on its database alone, named in its `clickhouse_reader`, or for `default` in `--clickhouse-reader`.";

export const CAUSES = {
  authentication: {
    kind: "refusal",
    advice: "Correct the user name and password in `--clickhouse`, and restart the collector.",
  },
  access_denied: { kind: "refusal", advice: "Give that user the grants in `deploy/clickhouse/users.xml`." },
  read_only: {
    kind: "refusal",
    advice:
      "Remove the restriction (such as `readonly`) from the user's profile or the table, or name another user in `--clickhouse`.",
  },
  read_only_replica: {
    kind: "refusal",
    advice:
      "Check the replica's connection to its Keeper in `system.replicas`, or name another node in `--clickhouse`.",
  },
  wrong_address: {
    kind: "refusal",
    advice: "Check that `--clickhouse` names the server's HTTP port, and that Node.js trusts its certificate.",
  },
  migration_failed: {
    kind: "refusal",
    advice: "The collector's log has the whole error. Check that this release supports the server's version.",
  },
  missing_table: {
    kind: "refusal",
    advice:
      "Restore it from a backup. To continue with an empty one instead, drop the table `schema_history` and restart the collector.",
  },
  too_many_parts: {
    kind: "refusal",
    advice: "Check in `system.merges` that merges run. They need free disk space, memory and CPU.",
  },
  clickhouse_disk_full: {
    kind: "refusal",
    advice: "Free some space or enlarge the disk. Then shorten `retention`, so that it does not fill again.",
  },
  rows_rejected: {
    kind: "refusal",
    advice: `Undo any change to the columns or constraints of the table \`stored_records\`. Then ${RETRY_SET_ASIDE}.`,
  },
  data_folder_failed: { kind: "refusal", advice: "Check the folder's disk, its owner and its permissions." },
  clickhouse_error: { kind: "refusal", advice: "Start the collector with `--log-level debug` to see the whole error." },
  collector_error: { kind: "refusal", advice: "Report the error from the collector's log, and restart the collector." },
  spool_full: {
    kind: "outage",
    advice: "Get ClickHouse working, free some space in the data folder, or raise `--spool-limit`.",
  },
  unreachable: { kind: "outage", advice: "Check that ClickHouse is running, and that the network reaches it." },
  overloaded: { kind: "outage", advice: "If this lasts, check ClickHouse's memory, its CPU and its other queries." },
  cluster_unavailable: { kind: "outage", advice: "Check that every shard and the Keeper are running." },
  restoring: {
    kind: "outage",
    advice: "If no restore is running, stop the collector and run `runlight restore --replace` again.",
  },
  starting: { kind: "outage", advice: "If this lasts, check that ClickHouse is running and is not overloaded." },
  data_disk_low: {
    kind: "warning",
    advice: "Free some space or enlarge the disk. Senders get errors while it is full.",
  },
  clickhouse_disk_low: { kind: "warning", advice: "Free some space, enlarge the disk, or shorten `retention`." },
  rate_limited: { kind: "warning", advice: LIMIT_FIXES.rate },
  records_set_aside: {
    kind: "warning",
    advice: `Fix the cause that the collector's log names. Then ${RETRY_SET_ASIDE}.`,
  },
  analysis_failing: {
    kind: "warning",
    advice:
      "Start the collector with `--log-level debug` to see the error. Each trace is retried at least once an hour.",
  },
  reader_denied: {
    kind: "warning",
    advice: `Check the project's \`clickhouse_reader\`. ${OWN_READER}`,
  },
  projects_not_separated: { kind: "warning", advice: OWN_READER },
  judge_failing: {
    kind: "warning",
    advice: "Check `url`, `model` and `api_key` under `judge` in the config file. The rules still label every run.",
  },
} as const satisfies Record<string, { kind: Kind; advice: string }>;

export type Cause = keyof typeof CAUSES;

export const condition = (cause: Cause, message: string, advice: string = CAUSES[cause].advice): Condition => ({
  cause,
  kind: CAUSES[cause].kind,
  message,
  advice,
});
