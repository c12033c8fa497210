import { readFileSync } from "node:fs";
import { core, getSharedConfigurationFromEnvironment } from "../otel/library.ts";
import { warn } from "../warn.ts";
import { type Endpoint, grpcEndpoint, hasHttpScheme, httpEndpoint } from "./endpoint.ts";

const PROTOCOLS = ["http/protobuf", "http/json", "grpc"] as const;

export interface Destination extends Endpoint {
  /** False for the standard endpoint, which may be another vendor's. */
  isRunlight: boolean;
  protocol: (typeof PROTOCOLS)[number];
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

/** The name of the variable that sets an OTLP option for traces. */
const otlpName = (option: string): string =>
  `OTEL_EXPORTER_OTLP_${process.env[`OTEL_EXPORTER_OTLP_TRACES_${option}`]?.trim() ? "TRACES_" : ""}${option}`;

const otlp = (option: string): string | undefined => process.env[otlpName(option)]?.trim() || undefined;

/**
 * `RUNLIGHT_URL`, else the standard OTLP variables, else a collector on this machine. The exporters' own reader of
 * endpoints, headers and certificates is not used: it returns them only asynchronously, which is too late at exit, and
 * it replaces an invalid endpoint with localhost.
 */
export function destinationFromEnv(): Destination {
  const { env } = process;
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
    const project = env.RUNLIGHT_PROJECT?.trim();
    const own = { authorization: `Bearer ${key}`, ...(project && { "runlight-project": project }) };
    return {
      ...common,
      ...httpEndpoint("RUNLIGHT_URL", tracesUrl(env.RUNLIGHT_URL || "http://localhost:4318")),
      isRunlight: true,
      protocol: "http/protobuf",
      headers: key ? own : env.RUNLIGHT_URL ? {} : headers,
      tls: {},
    };
  }
  const protocol = protocolFor(endpoint);
  return {
    ...common,
    ...standardEndpoint(endpoint, protocol),
    isRunlight: false,
    protocol,
    headers,
    tls: {
      ca: readPem(otlp("CERTIFICATE")),
      cert: readPem(otlp("CLIENT_CERTIFICATE")),
      key: readPem(otlp("CLIENT_KEY")),
    },
  };
}

function protocolFor(endpoint: string): Destination["protocol"] {
  const given = otlp("PROTOCOL")?.toLowerCase();
  // An application that builds its gRPC exporter in code sets no protocol. Only gRPC has the option INSECURE.
  if (!given) return otlp("INSECURE") && !hasHttpScheme(endpoint) ? "grpc" : "http/protobuf";
  const known = PROTOCOLS.find((protocol) => protocol === given);
  if (!known)
    warn("protocol", `${otlpName("PROTOCOL")} is not one of ${PROTOCOLS.join(", ")}. The SDK uses http/protobuf.`);
  return known ?? "http/protobuf";
}

function standardEndpoint(text: string, protocol: Destination["protocol"]): Endpoint {
  const variable = otlpName("ENDPOINT");
  if (protocol === "grpc") return grpcEndpoint(variable, text, core.getBooleanFromEnv(otlpName("INSECURE")));
  const endpoint = httpEndpoint(variable, variable.includes("TRACES") ? text : tracesUrl(text));
  if (!hasHttpScheme(text)) endpoint.problem += " For a gRPC endpoint, set OTEL_EXPORTER_OTLP_PROTOCOL=grpc.";
  return endpoint;
}

function readPem(path: string | undefined): string | undefined {
  try {
    return path && readFileSync(path, "utf8");
  } catch {
    warn(path ?? "", `cannot read ${path}, the certificate or key file that an OTEL_EXPORTER_OTLP_* variable names`);
    return undefined;
  }
}
