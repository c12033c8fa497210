import { readFileSync } from "node:fs";
import { core, getSharedConfigurationFromEnvironment } from "../otel/library.ts";
import { warn } from "../warn.ts";

export interface Destination {
  url: string;
  /** False for the standard endpoint, which may be another vendor's. */
  isRunlight: boolean;
  protocol: "http/protobuf" | "http/json" | "grpc";
  headers: Record<string, string>;
  gzip: boolean;
  timeoutMs: number;
  tls: { ca?: string; cert?: string; key?: string };
}

const TRACES_PATH = "/v1/traces";
const DEFAULT_TIMEOUT_MS = 10_000;

const tracesUrl = (base: string): string =>
  base
    .trim()
    .replace(/\/+$/, "")
    .replace(/\/v1\/traces$/, "") + TRACES_PATH;

/**
 * `RUNLIGHT_URL`, else the standard OTLP variables, else a collector on this machine. The exporters' own reader of
 * endpoints, headers and certificates is not used: it returns them only asynchronously, which is too late at exit, and
 * it replaces an invalid endpoint with localhost.
 */
export function destinationFromEnv(): Destination {
  const { env } = process;
  const otlp = (name: string) => env[`OTEL_EXPORTER_OTLP_TRACES_${name}`] || env[`OTEL_EXPORTER_OTLP_${name}`];
  const { compression, timeoutMillis = DEFAULT_TIMEOUT_MS } = getSharedConfigurationFromEnvironment("TRACES");
  const common = { gzip: compression === "gzip", timeoutMs: timeoutMillis };
  const headers = {
    ...core.parseKeyPairsIntoRecord(env.OTEL_EXPORTER_OTLP_HEADERS),
    ...core.parseKeyPairsIntoRecord(env.OTEL_EXPORTER_OTLP_TRACES_HEADERS),
  };
  const endpoint = otlp("ENDPOINT");

  // Each key goes only to the endpoint that it was set for.
  if (env.RUNLIGHT_URL || !endpoint) {
    const key = env.RUNLIGHT_API_KEY?.trim();
    return {
      ...common,
      url: tracesUrl(env.RUNLIGHT_URL || "http://localhost:4318"),
      isRunlight: true,
      protocol: "http/protobuf",
      headers: key ? { authorization: `Bearer ${key}` } : env.RUNLIGHT_URL ? {} : headers,
      tls: {},
    };
  }
  const protocol = otlp("PROTOCOL")?.trim();
  return {
    ...common,
    url: env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || tracesUrl(endpoint),
    isRunlight: false,
    protocol: protocol === "http/json" || protocol === "grpc" ? protocol : "http/protobuf",
    headers,
    tls: {
      ca: readPem(otlp("CERTIFICATE")),
      cert: readPem(otlp("CLIENT_CERTIFICATE")),
      key: readPem(otlp("CLIENT_KEY")),
    },
  };
}

function readPem(path: string | undefined): string | undefined {
  try {
    return path && readFileSync(path, "utf8");
  } catch {
    warn(path ?? "", `cannot read ${path}, the certificate or key file that an OTEL_EXPORTER_OTLP_* variable names`);
    return undefined;
  }
}
