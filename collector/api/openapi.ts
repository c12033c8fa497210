import { z } from "zod";
import manifest from "../../package.json" with { type: "json" };
import { PROGRESS_TYPE } from "../../src/input/progress-lines.ts";
import { CONTENT_TYPES } from "../../src/otlp/decode.ts";
import type { Permission } from "../auth/caller.ts";
import { OTLP_ROUTES } from "../ingest/http.ts";
import { hasBody, type Route } from "./route.ts";
import { errorSchema } from "./schemas/common.ts";
import { otlpResponseSchema } from "./schemas/otlp.ts";

const componentUri = (id: string): string => `#/components/schemas/${id}`;
const needs = (permission: Permission): string => `If the collector has keys, this needs the ${permission} permission.`;
const textResponse = (description: string) => ({
  description,
  content: { "text/plain": { schema: { type: "string" } } },
});
const withErrors = (success: object) => ({ 200: success, default: { $ref: "#/components/responses/Error" } });

function jsonResponse(schema: z.ZodType, otherContent: object = {}): object {
  const { id, description } = schema.meta() ?? {};
  if (!id) throw new Error("a response schema needs an id in its metadata");
  return { description, content: { [CONTENT_TYPES.json]: { schema: { $ref: componentUri(id) } }, ...otherContent } };
}

/** Every schema that has an id. Converting them as input leaves objects open, since a later release may add fields. */
function componentSchemas(): object {
  const { schemas } = z.toJSONSchema(z.globalRegistry, { io: "input", uri: componentUri });
  // JSON Schema allows no fragment in an `$id`.
  return Object.fromEntries(Object.entries(schemas).map(([id, { $id, $schema, ...schema }]) => [id, schema]));
}

export function openApi(routes: Route[]): object {
  const paths: Record<string, Record<string, object>> = {};
  const add = (path: string, method: string, operation: object) => {
    paths[path] = { ...paths[path], [method]: operation };
  };
  const protobuf = { [CONTENT_TYPES.protobuf]: {} };
  for (const [path, signal] of Object.entries(OTLP_ROUTES)) {
    add(path, "post", {
      summary:
        signal === "metric" ? "Acknowledges OTLP metrics, and does not store them." : `Receives OTLP ${signal}s.`,
      description: needs("ingest"),
      requestBody: { content: { ...protobuf, [CONTENT_TYPES.json]: {} } },
      responses: withErrors(jsonResponse(otlpResponseSchema, protobuf)),
    });
  }
  for (const each of routes) add(each.path.replace(/:(\w+)/g, "{$1}"), each.method.toLowerCase(), operationOf(each));
  add("/api/v1/openapi.json", "get", {
    summary: "Returns this document.",
    description: needs("read"),
    responses: withErrors({
      description: "An OpenAPI 3.1 document.",
      content: { [CONTENT_TYPES.json]: { schema: { type: "object" } } },
    }),
  });
  add("/healthz", "get", {
    summary: "The liveness probe.",
    security: [],
    responses: { 200: textResponse("The collector is running.") },
  });
  add("/readyz", "get", {
    summary: "The readiness probe. It does not depend on ClickHouse.",
    security: [],
    responses: {
      200: textResponse("The collector can accept telemetry. The text is `ok` unless it cannot store what it accepts."),
      503: textResponse("The spool is full."),
    },
  });
  add("/metrics", "get", {
    summary: "Returns the collector's own metrics.",
    description: needs("read"),
    responses: withErrors(textResponse("Metrics in the Prometheus text format.")),
  });
  return {
    openapi: "3.1.0",
    info: { title: "Runlight", version: manifest.version },
    security: [{ key: [] }],
    paths,
    components: {
      securitySchemes: { key: { type: "http", scheme: "bearer" } },
      schemas: componentSchemas(),
      responses: {
        Error: {
          ...jsonResponse(errorSchema, protobuf),
          description: "The request failed. Retry only a 503. The body is protobuf if the request's was.",
          headers: {
            "Retry-After": { description: "With a 503, the seconds to wait.", schema: { type: "integer" } },
          },
        },
      },
    },
  };
}

function operationOf({ method, path, summary, permission, input, output, reportsProgress }: Route): object {
  const {
    $schema,
    properties = {},
    required = [],
    ...rest
  } = z.toJSONSchema(input, { io: "input", unrepresentable: "any" });
  const inPath = (name: string) => path.split("/").includes(`:${name}`);
  const inBody = (name: string) => hasBody(method) && !inPath(name);
  const fields = Object.entries(properties);
  const parameters = fields
    .filter(([name]) => !inBody(name))
    .map(([name, schema]) => ({
      name,
      in: inPath(name) ? "path" : "query",
      required: required.includes(name),
      schema,
    }));
  const body = {
    ...rest,
    properties: Object.fromEntries(fields.filter(([name]) => inBody(name))),
    required: required.filter(inBody),
  };
  return {
    summary,
    description: needs(permission),
    parameters,
    requestBody: hasBody(method) ? { content: { [CONTENT_TYPES.json]: { schema: body } } } : undefined,
    responses: withErrors(jsonResponse(output, reportsProgress && { [PROGRESS_TYPE]: {} })),
  };
}
