/** Decides who is at fault when a request to ClickHouse fails: the server, the rows or the query. */
import { ClickHouseError } from "@clickhouse/client";

export { ClickHouseError };

/** ClickHouse gave no complete reply. Neither the query nor the data is at fault, so a retry can succeed. */
export class UnavailableError extends Error {}

export const incompleteReply = (detail = "it ended early"): UnavailableError =>
  new UnavailableError(`ClickHouse's reply was incomplete (${detail}): check the server and any proxy in front of it`);

/** Errors that blame the server, its disk, its cluster or our credentials. */
export const SERVER_FAULT_CODES = {
  UNEXPECTED_END_OF_FILE: 3,
  CHECKSUM_DOESNT_MATCH: 40,
  CANNOT_READ_FROM_FILE_DESCRIPTOR: 74,
  CANNOT_WRITE_TO_FILE_DESCRIPTOR: 75,
  CANNOT_OPEN_FILE: 76,
  CANNOT_CLOSE_FILE: 77,
  CANNOT_READ_FROM_SOCKET: 95,
  CANNOT_WRITE_TO_SOCKET: 96,
  FILE_DOESNT_EXIST: 107,
  CANNOT_CREATE_DIRECTORY: 172,
  CANNOT_ALLOCATE_MEMORY: 173,
  UNKNOWN_USER: 192,
  WRONG_PASSWORD: 193,
  REQUIRED_PASSWORD: 194,
  IP_ADDRESS_NOT_ALLOWED: 195,
  DNS_ERROR: 198,
  QUOTA_EXCEEDED: 201,
  TOO_MANY_SIMULTANEOUS_QUERIES: 202,
  NO_FREE_CONNECTION: 203,
  CANNOT_FSYNC: 204,
  SOCKET_TIMEOUT: 209,
  NETWORK_ERROR: 210,
  NO_ZOOKEEPER: 225,
  NO_FILE_IN_DATA_PART: 226,
  ABORTED: 236,
  TABLE_IS_READ_ONLY: 242,
  NOT_ENOUGH_SPACE: 243,
  CORRUPTED_DATA: 246,
  ALL_CONNECTION_TRIES_FAILED: 279,
  SHARD_HAS_NO_CONNECTIONS: 297,
  ALL_REPLICAS_ARE_STALE: 369,
  // A server that shuts down cancels its queries.
  QUERY_WAS_CANCELLED: 394,
  CANNOT_STAT: 400,
  PTHREAD_ERROR: 411,
  SYSTEM_ERROR: 425,
  CANNOT_SCHEDULE_TASK: 439,
  DEADLOCK_AVOIDED: 473,
  S3_ERROR: 499,
  AZURE_BLOB_STORAGE_ERROR: 500,
  AUTHENTICATION_FAILED: 516,
  NO_REMOTE_SHARD_AVAILABLE: 519,
  ASYNC_LOAD_FAILED: 695,
  ASYNC_LOAD_CANCELED: 696,
  ASYNC_LOAD_WAIT_FAILED: 722,
  // The statement overlapped the exchange of two tables' names.
  TABLE_UUID_MISMATCH: 741,
  SERVER_OVERLOADED: 745,
  KEEPER_EXCEPTION: 999,
  POCO_EXCEPTION: 1000,
  STD_EXCEPTION: 1001,
};
const SERVER_FAULTS = new Set(Object.values(SERVER_FAULT_CODES).map(String));

/** These codes can blame either side, and only the wording tells which. */
const SERVER_FAULT_WORDING: Record<string, RegExp> = {
  // The input ended early: a text that the query parses, or else a shard's reply or a file.
  32: /while receiving packet|while reading (from part|column)/i,
  33: /while receiving packet|while reading (from part|column)/i,
  // A memory limit: that of the query, or else that of the server or the user.
  241: /\(total\)|\(for user\)|user memory limit/i,
};

/** Codes that blame the rows themselves, so sending them again cannot help. */
const BAD_DATA = new Set([6, 27, 32, 33, 41, 53, 69, 70, 117, 128, 131, 407, 469, 691].map(String));

export const isServerFault = ({ code, message }: ClickHouseError): boolean =>
  SERVER_FAULTS.has(code) || (SERVER_FAULT_WORDING[code]?.test(message) ?? false);

export const isBadData = (error: unknown): error is ClickHouseError =>
  error instanceof ClickHouseError && BAD_DATA.has(error.code) && !isServerFault(error);
