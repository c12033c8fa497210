/**
 * Reads a row from Langfuse. Its UI and API name the fields in camel case, and its exports to blob storage and its
 * Python client in snake case. In CSV, every value that is not text is JSON.
 */
import { asObject, type JsonObject, parseIfJson } from "../../../src/dialects/content/json.ts";
import { RecordError } from "../../../src/otlp/batch.ts";
import { SPAN_ID_LENGTH, TRACE_ID_LENGTH } from "../../../src/otlp/ids.ts";
import { shortHash } from "../../../src/runs/hash.ts";
import { figureOf, textOf } from "./fields.ts";

/** The value of the first of these fields that has one. */
export type Row = (...names: string[]) => unknown;

const simplify = (name: string): string => name.toLowerCase().replace(/[_ ]/g, "");

export function rowOf(json: unknown): Row {
  const values = new Map(Object.entries(asObject(json)).map(([name, value]) => [simplify(name), value]));
  // ClickHouse writes NULL as \N in CSV.
  const isPresent = (value: unknown) => value != null && value !== "" && value !== "\\N";
  return (...names) => names.map((name) => values.get(simplify(name))).find(isPresent);
}

export const objectOf = (value: unknown): JsonObject => asObject(parseIfJson(value));

/** A time in CSV keeps the quotes that it has in JSON. */
export const unquoted = (time: unknown): unknown => (typeof time === "string" ? time.replaceAll('"', "") : time);

/** An id from OpenTelemetry or a UUID is kept. Langfuse allows any text, so another id is hashed. */
function idOf(value: unknown, length: number, name: string): string {
  const id = textOf(value).trim();
  if (id === "") throw new RecordError(`${name} is missing`);
  const hex = id.replaceAll("-", "").toLowerCase();
  return hex.length === length && /^[0-9a-f]+$/.test(hex) && /[^0]/.test(hex) ? hex : shortHash(id, length);
}

export const traceIdOf = (value: unknown): string => idOf(value, TRACE_ID_LENGTH, "traceId");
export const spanIdOf = (value: unknown): string => idOf(value, SPAN_ID_LENGTH, "id");

/** One part of the metadata, which is either nested or spread over keys such as `scope.name`. */
export function metadataPart(metadata: JsonObject, part: string): JsonObject {
  const spread = Object.entries(metadata).filter(([key]) => key.startsWith(`${part}.`));
  return {
    ...objectOf(metadata[part]),
    ...Object.fromEntries(spread.map(([key, value]) => [key.slice(part.length + 1), value])),
  };
}

/** Langfuse has zeros where it knows no counts or costs, so a set of zeros is left out. */
export function figuresOf(...candidates: unknown[]): JsonObject | undefined {
  return candidates
    .map((candidate) =>
      Object.entries(objectOf(candidate))
        .map(([name, figure]) => [name, figureOf(figure, name)] as const)
        .filter(([, figure]) => Number.isFinite(figure)),
    )
    .filter((figures) => figures.some(([, figure]) => figure > 0))
    .map((figures) => Object.fromEntries(figures))[0];
}
