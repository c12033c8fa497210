import { z } from "zod";
import { MAX_KEY_LENGTH, MAX_VALUE_LENGTH } from "../../../src/contract/run-attributes.ts";
import { suggestKeys, suggestValues } from "../../../src/reports/attribute-suggestions.ts";
import { runSelectionSchema } from "../../../src/runs/run-filter.ts";
import { route } from "../route.ts";
import { attributeKeysSchema, attributeValuesSchema } from "../schemas/attributes.ts";

const suggestionSchema = runSelectionSchema.extend({
  contains: z
    .string()
    .max(MAX_VALUE_LENGTH)
    .default("")
    .describe("Lists only those with this text, in any letter case."),
  limit: z.coerce.number().int().min(1).max(1000).default(100),
});

export const attributeKeysRoute = route({
  method: "GET",
  path: "/api/v1/attributes",
  summary: "Lists the attribute keys of the runs that match the filters.",
  permission: "read",
  input: suggestionSchema,
  output: attributeKeysSchema,
  handle: (request, { sql }) => suggestKeys(sql, request, Date.now()),
});

export const attributeValuesRoute = route({
  method: "GET",
  path: "/api/v1/attributes/values",
  summary: "Lists the values of one attribute in the runs that match the filters. A `where` on that key is ignored.",
  permission: "read",
  input: suggestionSchema.extend({ key: z.string().min(1).max(MAX_KEY_LENGTH) }),
  output: attributeValuesSchema,
  handle: (request, { sql }) => suggestValues(sql, request, Date.now()),
});
