/** OTLP JSON. A general protobuf library may write its keys in snake case, as Phoenix's download does. */
import { isObject } from "../../../src/dialects/content/json.ts";
import { decodeParsedJson } from "../../../src/otlp/decode-json.ts";
import { type Format, readingOf } from "./format.ts";
import { inferScopes } from "./missing-scopes.ts";

export const otlp: Format = {
  read(value) {
    const isSnakeCase = Boolean(value.resource_spans || value.resource_logs);
    const request = isSnakeCase ? (inCamelCase(value) as typeof value) : value;
    const batches = [
      ...(request.resourceSpans ? [decodeParsedJson("span", request)] : []),
      ...(request.resourceLogs ? [decodeParsedJson("log", request)] : []),
    ].map(readingOf);
    if (batches.length === 0) return value.resourceMetrics || value.resource_metrics ? { records: [] } : undefined;
    const records = batches.flatMap((batch) => batch.records);
    if (isSnakeCase) inferScopes(records);
    return { records, problem: batches.flatMap((batch) => batch.problem ?? []).join("; ") || undefined };
  },
};

/** An attribute's name is a value in OTLP, so no name is changed. */
function inCamelCase(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(inCamelCase);
  if (!isObject(value)) return value;
  const rename = (key: string) => key.replace(/_([a-z])/g, (_, letter) => letter.toUpperCase());
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [rename(key), inCamelCase(inner)]));
}
