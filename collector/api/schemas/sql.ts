import { z } from "zod";
import { timestamp, warnings } from "./common.ts";

/** It is not trimmed, so that the position of a syntax error counts from the start of what was sent. */
export const sqlText = z
  .string()
  .max(200_000)
  .regex(/\S/, "the query is empty: write one, such as SELECT count() FROM runs");

export const rowsSchema = z.array(z.record(z.string(), z.unknown()));

export const exactNumbers = z
  .boolean()
  .default(false)
  .describe("Returns a number as a string if a 64-bit float would change its digits, as it can above 2^53.");

export const viewListSchema = z
  .object({ views: z.array(z.object({ name: z.string() })) })
  .meta({ id: "ViewList", description: "Every view that a query can read." });
export type ViewList = z.infer<typeof viewListSchema>;

export const sqlResultSchema = z
  .object({
    columns: z.array(z.object({ name: z.string(), type: z.string().describe("The ClickHouse type.") })),
    rows: rowsSchema.describe("One object for each row, keyed by column name. Times are ISO 8601."),
    truncated: z.boolean().describe("True when the result was too large, and its last rows were left out."),
  })
  .meta({ id: "SqlResult", description: "The result of a query." });
export type SqlResult = z.infer<typeof sqlResultSchema>;

const libraryQuerySchema = z
  .object({
    name: z.string(),
    description: z.string(),
    parameters: z.array(
      z.object({
        name: z.string(),
        type: z.enum(["time", "text", "integer", "terms"]),
        default: z.union([z.string(), z.number()]).nullable().describe("Null when the parameter is required."),
        description: z.string(),
      }),
    ),
    sql: z.string().describe("The query, with a `{name:Type}` placeholder for each parameter."),
  })
  .meta({ id: "LibraryQuery", description: "A ready-made query." });
export type LibraryQuery = z.infer<typeof libraryQuerySchema>;

export const queryLibrarySchema = z
  .object({ queries: z.array(libraryQuerySchema) })
  .meta({ id: "QueryLibrary", description: "Every query of the library." });
export type QueryLibrary = z.infer<typeof queryLibrarySchema>;

export const libraryResultSchema = z
  .object({
    ...sqlResultSchema.shape,
    from: timestamp,
    to: timestamp,
    zone: z.string().describe("The time zone that was used for times given without one."),
    sql: z.string().describe("The query with its values written in, ready to run again."),
    warnings,
  })
  .meta({ id: "LibraryResult", description: "The result of a library query, and the time range that it covered." });
export type LibraryResult = z.infer<typeof libraryResultSchema>;
