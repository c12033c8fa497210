import { readFileSync } from "node:fs";
import { createSecureContext } from "node:tls";
import { type Command, InvalidArgumentError, Option } from "commander";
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

/** Every flag has a variable: `--spool-limit` is `RUNLIGHT_SPOOL_LIMIT`. */
export function flag(flags: string, description: string): Option {
  const option = new Option(flags, description);
  return option.env(`RUNLIGHT_${option.name().toUpperCase().replaceAll("-", "_")}`);
}

export function addServeFlags(command: Command): Command {
  const options = [
    flag("--port <port>", "for OTLP/HTTP, the API and the console").argParser(port).default(4318),
    flag("--host <address>", "to listen on; any but loopback needs keys").default("127.0.0.1"),
    flag("--grpc-port <port>", "for OTLP/gRPC, or off (default: 4317)").argParser((text) =>
      text === "off" ? text : port(text),
    ),
    flag("--data <folder>", "for the spool and the embedded ClickHouse").default(".runlight"),
    flag("--config <file>", "YAML or JSON: prices, policy, objectives, redaction, retention"),
    flag("--clickhouse <url>", "an existing server, as http://user:password@host:8123/database"),
    flag("--clickhouse-reader <url>", "a read-only user of that server, for the SQL that people send"),
    flag("--cluster <name>", "shard by trace id over this ClickHouse cluster").argParser(clusterName),
    flag("--embedded-port <port>", "a fixed HTTP port for the embedded ClickHouse, for Grafana").argParser(
      wholeNumber(1, 65_535),
    ),
    flag("--spool-limit <size>", "past this, senders are told to retry")
      .argParser(bytes)
      .default(4 * 2 ** 30, "4GiB"),
    flag("--quiet-period <duration>", "after which a run without a root closes")
      .argParser(duration)
      .default(300_000, "5m"),
    flag("--request-timeout <duration>", "for a request to arrive whole").argParser(duration).default(30_000, "30s"),
    flag("--allow-hosts <names>", "public host names to answer to when no keys are set").argParser(list),
    flag("--tls-cert <file>", "a PEM certificate chain, for HTTP and gRPC"),
    flag("--tls-key <file>", "its private key"),
    flag("--insecure [true|false]", "listen beyond loopback without keys"),
    flag("--log-level <level>", "of the collector's own log").choices(LOG_LEVELS).default("info"),
  ];
  for (const option of options) command.addOption(option);
  return command;
}

export function settingsOf(flags: ServeFlags): Settings {
  // Keys have no flags: a command line is visible to every user of the machine.
  const keysIn = (name: string) => list(process.env[`RUNLIGHT_${name}_KEYS`] ?? "");
  const keys = { ingest: keysIn("INGEST"), read: keysIn("READ"), admin: keysIn("ADMIN") };
  const insecure = /^(true|1|yes)$/i.test(String(flags.insecure));
  if (!LOOPBACK.test(flags.host) && Object.values(keys).flat().length === 0 && !insecure) {
    throw new UserError(
      `on ${flags.host} anyone could read your prompts: set RUNLIGHT_INGEST_KEYS and RUNLIGHT_READ_KEYS, or pass --insecure`,
    );
  }
  if (!flags.clickhouse && (flags.cluster || flags.clickhouseReader)) {
    throw new UserError("--cluster and --clickhouse-reader describe an existing server: add --clickhouse URL");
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

export const writersOf = ({ clickhouse }: Pick<ServeFlags, "clickhouse">): Address[] =>
  clickhouse?.split(/,(?=https?:)/).map((url) => address("--clickhouse", url)) ?? [];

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
