import { z } from "zod";
import manifest from "../../package.json" with { type: "json" };
import { CONTENT_TYPES } from "../../src/otlp/decode.ts";
import { OTLP_ROUTES } from "../ingest/http.ts";
import type { Route } from "./route.ts";

const REFUSAL = {
  description: "Refused. Only 503 is worth retrying, after its Retry-After",
  content: {
    "application/json": {
      schema: { type: "object", properties: { code: { type: "integer" }, message: { type: "string" } } },
    },
  },
};
const responses = (description: string) => ({ 200: { description }, default: REFUSAL });

export function openApi(routes: Route[]): object {
  const paths: Record<string, Record<string, object>> = {};
  const add = (path: string, method: string, operation: object) => {
    paths[path] = { ...paths[path], [method]: operation };
  };
  for (const [path, signal] of Object.entries(OTLP_ROUTES)) {
    add(path, "post", {
      summary: signal === "metric" ? "OTLP metrics are acknowledged, and not stored" : `OTLP export of ${signal}s`,
      description: "Needs a key for ingest.",
      requestBody: { content: { [CONTENT_TYPES.protobuf]: {}, [CONTENT_TYPES.json]: {} } },
      responses: responses("Synced to disk, but for any records that partialSuccess counts"),
    });
  }
  for (const each of routes) add(each.path.replace(/:(\w+)/g, "{$1}"), each.method.toLowerCase(), operationOf(each));
  add("/healthz", "get", { summary: "Liveness", security: [], responses: responses("Alive") });
  add("/readyz", "get", { summary: "Readiness", security: [], responses: responses("The spool can accept") });
  add("/metrics", "get", { summary: "The collector's own metrics", responses: responses("Prometheus text") });
  return {
    openapi: "3.1.0",
    info: { title: "Runlight", version: manifest.version },
    security: [{ key: [] }],
    components: { securitySchemes: { key: { type: "http", scheme: "bearer" } } },
    paths,
  };
}

function operationOf({ method, path, summary, permission, input }: Route): object {
  const schema = z.toJSONSchema(input, { io: "input", unrepresentable: "any" });
  const inPath = (name: string) => path.split("/").includes(`:${name}`);
  const parameters = Object.entries(schema.properties ?? {})
    .filter(([name]) => method === "GET" || inPath(name))
    .map(([name, each]) => ({
      name,
      in: inPath(name) ? "path" : "query",
      required: schema.required?.includes(name) ?? false,
      schema: each,
    }));
  return {
    summary,
    description: `Needs a key for ${permission}.`,
    parameters,
    requestBody: method === "POST" ? { content: { "application/json": { schema } } } : undefined,
    responses: responses("JSON"),
  };
}
