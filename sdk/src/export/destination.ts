import { readFileSync } from "node:fs";
import { core } from "../otel/library.ts";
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

const TRACES = "/v1/traces";
const TIMEOUT_MS = 10_000;

const under = (base: string): string =>
  base
    .trim()
    .replace(/\/+$/, "")
    .replace(/\/v1\/traces$/, "") + TRACES;

/** `RUNLIGHT_URL`, else the standard OTLP variables, else a collector on this machine. */
export function destinationOf(env: NodeJS.ProcessEnv): Destination {
  const otlp = (name: string) => env[`OTEL_EXPORTER_OTLP_TRACES_${name}`] || env[`OTEL_EXPORTER_OTLP_${name}`];
  const common = {
    gzip: otlp("COMPRESSION") === "gzip",
    timeoutMs: Math.max(0, Number(otlp("TIMEOUT"))) || TIMEOUT_MS,
  };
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
      url: under(env.RUNLIGHT_URL || "http://localhost:4318"),
      isRunlight: true,
      protocol: "http/protobuf",
      headers: key ? { authorization: `Bearer ${key}` } : env.RUNLIGHT_URL ? {} : headers,
      tls: {},
    };
  }
  const protocol = otlp("PROTOCOL")?.trim();
  return {
    ...common,
    url: env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || under(endpoint),
    isRunlight: false,
    protocol: protocol === "http/json" || protocol === "grpc" ? protocol : "http/protobuf",
    headers,
    tls: { ca: pem(otlp("CERTIFICATE")), cert: pem(otlp("CLIENT_CERTIFICATE")), key: pem(otlp("CLIENT_KEY")) },
  };
}

function pem(path: string | undefined): string | undefined {
  try {
    return path && readFileSync(path, "utf8");
  } catch {
    warn(path ?? "", `cannot read ${path}, which an OTEL_EXPORTER_OTLP variable names`);
    return undefined;
  }
}
