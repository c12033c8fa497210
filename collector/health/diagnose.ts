/** Turns the error of a failed write into a condition. It takes only names from the error, by strict patterns. */
import { errorMessage } from "../../src/input/errors.ts";
import { networkProblemIn } from "../../src/input/network-errors.ts";
import { ClickHouseError, UnavailableError } from "../../src/store/clickhouse-errors.ts";
import { SchemaError } from "../../src/store/migrate.ts";
import { BeingReplacedError } from "../../src/store/restore-databases.ts";
import { type Cause, type Condition, condition } from "./conditions.ts";

/** For each cause: what it means, and the names that ClickHouse gives to its errors. */
const SERVER_ERRORS: [cause: Cause, meaning: string, types: string][] = [
  [
    "authentication",
    "ClickHouse does not accept the collector's user name or password",
    "AUTHENTICATION_FAILED UNKNOWN_USER WRONG_PASSWORD REQUIRED_PASSWORD IP_ADDRESS_NOT_ALLOWED",
  ],
  ["access_denied", "The collector's ClickHouse user lacks a grant", "ACCESS_DENIED DATABASE_ACCESS_DENIED"],
  [
    "read_only",
    "The collector's ClickHouse user is read-only or restricted",
    "READONLY QUERY_IS_PROHIBITED SETTING_CONSTRAINT_VIOLATION",
  ],
  ["read_only", "A ClickHouse table is read-only", "TABLE_IS_PERMANENTLY_READ_ONLY"],
  ["read_only_replica", "The ClickHouse replica is read-only", "TABLE_IS_READ_ONLY"],
  ["missing_table", "One of Runlight's tables is missing in ClickHouse", "UNKNOWN_TABLE TABLE_IS_DROPPED"],
  ["missing_table", "Runlight's database is missing in ClickHouse", "UNKNOWN_DATABASE"],
  ["too_many_parts", "A ClickHouse table has too many parts", "TOO_MANY_PARTS"],
  ["clickhouse_disk_full", "ClickHouse's disk is full", "NOT_ENOUGH_SPACE"],
  [
    "overloaded",
    "ClickHouse is overloaded",
    `MEMORY_LIMIT_EXCEEDED CANNOT_ALLOCATE_MEMORY TOO_MANY_SIMULTANEOUS_QUERIES SERVER_OVERLOADED TIMEOUT_EXCEEDED
     CANNOT_SCHEDULE_TASK QUOTA_EXCEEDED DEADLOCK_AVOIDED NO_FREE_CONNECTION`,
  ],
  [
    "cluster_unavailable",
    "ClickHouse cannot reach a shard or its Keeper",
    `ALL_CONNECTION_TRIES_FAILED SHARD_HAS_NO_CONNECTIONS NO_REMOTE_SHARD_AVAILABLE ALL_REPLICAS_ARE_STALE DNS_ERROR
     KEEPER_EXCEPTION NO_ZOOKEEPER TOO_FEW_LIVE_REPLICAS UNKNOWN_STATUS_OF_INSERT`,
  ],
  [
    "unreachable",
    "ClickHouse broke off a request, as it does when it stops or loses a connection",
    `QUERY_WAS_CANCELLED ABORTED NETWORK_ERROR SOCKET_TIMEOUT CANNOT_READ_FROM_SOCKET CANNOT_WRITE_TO_SOCKET
     ATTEMPT_TO_READ_AFTER_EOF ASYNC_LOAD_CANCELED S3_ERROR AZURE_BLOB_STORAGE_ERROR`,
  ],
];
const BY_TYPE = new Map(
  SERVER_ERRORS.flatMap(([cause, meaning, types]) => types.split(/\s+/).map((type) => [type, { cause, meaning }])),
);

/** The system's error for a full disk comes under several of ClickHouse's names. */
const NO_SPACE = /errno: (28|122)\b|No space left on device|Disk quota exceeded/;
const GRANT =
  /necessary to have (?:the )?grant ([A-Z][A-Z ]{1,40}?)(?:\([^)]*\))?(?:, [^.]*?)? ON ([\w*]+(?:\.[\w*]+)?)/;
const OWN_TABLE = /\b(?:stored_records|stored_runs|failed_analyses)(?:_local)?\b/;

/** Replies from something that is not ClickHouse's HTTP port, or that cannot be trusted. */
const WRONG_ADDRESSES: [RegExp, string][] = [
  [/is for clickhouse-client/, "The port is that of ClickHouse's native protocol, and not its HTTP port."],
  [/certificate/i, "ClickHouse's TLS certificate is not trusted."],
  [/EPROTO|wrong version number/, "The address begins with https, but the server does not use TLS."],
];

/** `migrating` says that the schema has not been brought up to date since the collector started. */
export function diagnose(error: unknown, migrating: boolean): Condition {
  // These messages are Runlight's own, and say what to do.
  if (error instanceof SchemaError)
    return condition(
      "migration_failed",
      `The database cannot be used: ${error.message}.`,
      "Then restart the collector.",
    );
  if ((error as Error).cause instanceof BeingReplacedError)
    return condition("restoring", "A restore is replacing the database, or was interrupted.");
  const serverError = serverErrorIn(error);
  if (serverError) return diagnoseServerError(serverError, migrating);

  if (!(error instanceof UnavailableError)) {
    const { code, syscall, name } = error as NodeJS.ErrnoException;
    return syscall
      ? condition("data_folder_failed", `The collector cannot use its data folder (${code}).`)
      : condition("collector_error", `A bug in Runlight threw ${name}.`);
  }

  const text = errorMessage(error);
  const wrongAddress = WRONG_ADDRESSES.find(([pattern]) => pattern.test(text));
  if (wrongAddress) return condition("wrong_address", wrongAddress[1]);
  const problem = networkProblemIn(text);
  return condition(
    "unreachable",
    problem ? `ClickHouse cannot be reached, because ${problem}.` : "ClickHouse gives no complete reply.",
  );
}

export function serverErrorIn(error: unknown): ClickHouseError | undefined {
  if (error instanceof ClickHouseError) return error;
  return error instanceof Error ? serverErrorIn(error.cause) : undefined;
}

/** The client takes the type from the message's text, where a quoted value could imitate one. */
export const errorName = ({ type = "", code }: ClickHouseError): string =>
  /^[A-Z]+(_[A-Z]+){0,7}$/.test(type) || BY_TYPE.has(type) ? type : `code ${code}`;

function diagnoseServerError(error: ClickHouseError, migrating: boolean): Condition {
  const name = errorName(error);
  const known = BY_TYPE.get(NO_SPACE.test(error.message) ? "NOT_ENOUGH_SPACE" : name);
  if (!known) {
    return migrating
      ? condition("migration_failed", `ClickHouse rejects a statement of the schema migration (${name}).`)
      : condition("clickhouse_error", `ClickHouse rejects the collector's statements (${name}).`);
  }
  const [, privilege, target] = known.cause === "access_denied" ? (GRANT.exec(error.message) ?? []) : [];
  const table = known.cause === "missing_table" ? OWN_TABLE.exec(error.message)?.[0] : undefined;
  const subject = privilege ? `${privilege} ON ${target}` : table;
  return condition(known.cause, `${known.meaning}${subject ? `: \`${subject}\`` : ""} (${name}).`);
}
