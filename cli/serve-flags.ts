import { readFileSync } from "node:fs";
import { createSecureContext } from "node:tls";
import { type Command, InvalidArgumentError, Option } from "commander";
import { parseKeyVariable } from "../collector/auth/key-entries.ts";
import { LOG_LEVELS } from "../collector/runtime/log.ts";
import type { Settings } from "../collector/settings.ts";
import { errorMessage, UserError } from "../src/input/errors.ts";
import { type Address, parseAddress } from "../src/store/database.ts";
import { bytes, duration, list, wholeNumber } from "./flag-parsers.ts";

export interface ServeFlags {
  port: number;
  host: string;
  grpcPort?: number | "off";
  data: string;
  config?: string;
  clickhouse?: string;
  clickhouseReader?: string;
  cluster?: string;
  embeddedPort?: number;
  spoolLimit: number;
  quietPeriod: number;
  requestTimeout: number;
  allowHosts?: string[];
  tlsCert?: string;
  tlsKey?: string;
  insecure?: boolean | string;
  logLevel: (typeof LOG_LEVELS)[number];
}

const port = wholeNumber(0, 65_535);
const LOOPBACK = /^(127\.\d+\.\d+\.\d+|::1|localhost)$/;

function clusterName(text: string): string {
  if (!/^[\w.-]+$/.test(text)) throw new InvalidArgumentError("Expected letters, digits, _, - and . only.");
  return text;
}

/** A flag that an environment variable can also set: `--spool-limit` reads `RUNLIGHT_SPOOL_LIMIT`. */
export function flag(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`RUNLIGHT_${option.name().toUpperCase().replaceAll("-", "_")}`);
}

export function addServeFlags(command: Command): Command {
  const options = [
    flag("--port <port>", "the port for OTLP/HTTP, the API and the web console").argParser(port).default(4318),
    flag("--host <address>", "the address to listen on; any address other than loopback requires API keys").default(
      "127.0.0.1",
    ),
    flag("--grpc-port <port>", 'the port for OTLP/gRPC, or "off" to disable gRPC (default: 4317)').argParser((text) =>
      text === "off" ? text : port(text),
    ),
    flag(
      "--data <folder>",
      "the data folder, which holds the spool (the on-disk queue of received spans) and the embedded ClickHouse database",
    ).default(".runlight"),
    flag(
      "--config <file>",
      "a YAML or JSON config file that sets prices, detector policy, objectives, alerting, redaction and retention",
    ),
    flag(
      "--clickhouse <url>",
      "store data in this ClickHouse server instead of the embedded one, such as http://user:password@host:8123/database",
    ),
    flag(
      "--clickhouse-reader <url>",
      "the URL of the same ClickHouse server with a read-only user, which runs the SQL that users send",
    ),
    flag("--cluster <name>", "the name of a ClickHouse cluster; tables are sharded across it by trace id").argParser(
      clusterName,
    ),
    flag(
      "--embedded-port <port>",
      "a fixed HTTP port for the embedded ClickHouse, so that Grafana can connect to it",
    ).argParser(wholeNumber(1, 65_535)),
    flag(
      "--spool-limit <size>",
      "the maximum size of the on-disk queue of received spans; when it is full, senders are told to retry",
    )
      .argParser(bytes)
      .default(4 * 2 ** 30, "4GiB"),
    flag(
      "--quiet-period <duration>",
      "how long to wait for more spans of a run that has no root span, before closing the run",
    )
      .argParser(duration)
      .default(300_000, "5m"),
    flag("--request-timeout <duration>", "the time that a client has to send a complete request")
      .argParser(duration)
      .default(30_000, "30s"),
    flag(
      "--allow-hosts <names>",
      "comma-separated public host names that the collector accepts in requests when no API keys are set",
    ).argParser(list),
    flag("--tls-cert <file>", "serve HTTP and gRPC over TLS with this PEM certificate chain"),
    flag("--tls-key <file>", "the PEM private key for --tls-cert"),
    flag(
      "--insecure [true|false]",
      "allow an address other than loopback without API keys; anyone who can connect can then read the stored prompts",
    ),
    flag("--log-level <level>", "the lowest level that the collector writes to its own log")
      .choices(LOG_LEVELS)
      .default("info"),
  ];
  for (const option of options) command.addOption(option);
  return command;
}

/** `isProtected` says that the config file gives callers a way to identify themselves, such as the keys of a project. */
export function settingsOf(flags: ServeFlags, isProtected = false): Settings {
  // API keys have no flags, because every user of the machine can see a command line.
  const keysIn = (kind: string) =>
    parseKeyVariable(`RUNLIGHT_${kind}_KEYS`, process.env[`RUNLIGHT_${kind}_KEYS`] ?? "");
  const keys = { ingest: keysIn("INGEST"), read: keysIn("READ"), write: keysIn("WRITE"), admin: keysIn("ADMIN") };
  const insecure = /^(true|1|yes)$/i.test(String(flags.insecure));
  if (!LOOPBACK.test(flags.host) && Object.values(keys).flat().length === 0 && !isProtected && !insecure) {
    throw new UserError(
      `on ${flags.host} with no API keys, anyone could read your prompts: set RUNLIGHT_INGEST_KEYS and RUNLIGHT_READ_KEYS, or pass --insecure`,
    );
  }
  if (!flags.clickhouse && (flags.cluster || flags.clickhouseReader)) {
    throw new UserError(
      "--cluster and --clickhouse-reader apply only to an external ClickHouse server: add --clickhouse URL",
    );
  }
  return {
    host: flags.host,
    port: flags.port,
    grpcPort: flags.grpcPort ?? "default",
    data: flags.data,
    clickhouse: writersOf(flags),
    clickhouseReader: flags.clickhouseReader ? address("--clickhouse-reader", flags.clickhouseReader) : undefined,
    cluster: flags.cluster ?? null,
    embeddedPort: flags.embeddedPort,
    spoolLimit: flags.spoolLimit,
    quietMs: flags.quietPeriod,
    requestTimeoutMs: flags.requestTimeout,
    keys,
    allowHosts: flags.allowHosts?.map((name) => name.toLowerCase()) ?? [],
    tls: tlsOf(flags),
  };
}

export const writersOf = ({ clickhouse, cluster }: Pick<ServeFlags, "clickhouse" | "cluster">): Address[] =>
  clickhouse?.split(/,(?=https?:)/).map((url) => ({ ...address("--clickhouse", url), inCluster: Boolean(cluster) })) ??
  [];

export function address(name: string, url: string): Address {
  try {
    return parseAddress(url);
  } catch (error) {
    throw new UserError(`${name}: ${errorMessage(error)}`);
  }
}

function tlsOf({ tlsCert, tlsKey }: ServeFlags): Settings["tls"] {
  if (!tlsCert && !tlsKey) return undefined;
  if (!tlsCert || !tlsKey) throw new UserError("TLS needs both --tls-cert and --tls-key");
  try {
    const tls = { cert: readFileSync(tlsCert), key: readFileSync(tlsKey) };
    createSecureContext(tls);
    return tls;
  } catch (error) {
    throw new UserError(`cannot use --tls-cert and --tls-key: ${errorMessage(error)}`);
  }
}
