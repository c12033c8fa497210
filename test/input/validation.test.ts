import { expect, it } from "vitest";
import { z } from "zod";
import { plainWording, validationMessage } from "../../src/input/validation.ts";

it.each([
  [z.string(), undefined, "is required"],
  [z.string().trim().min(1), " ", "must not be empty"],
  [z.string().max(2), "abc", "must have at most 2 characters"],
  [z.string(), ["a", "b"], "must be one text, given once"],
  [z.coerce.number(), "many", "must be a number"],
  [z.number().int(), 1.5, "must be a whole number"],
  [z.number().min(1), 0, "must be at least 1"],
  [z.number().positive(), 0, "must be more than 0"],
  [z.enum(["newest", "oldest"]), "best", "must be one of newest, oldest"],
  [z.union([z.boolean(), z.stringbool()]), "perhaps", "must be true or false"],
  [z.iso.datetime(), "soon", "must be a time such as 2026-03-01T14:30:00Z"],
  [z.strictObject({}), { agnet: 1 }, 'no parameter is named "agnet": check the spelling'],
  [z.number().min(0, "is before 1970"), -1, "is before 1970"],
])("says what a value must be: case %#", (schema, value, expected) => {
  const { error } = z.object({ value: schema }).safeParse({ value }, { error: plainWording });
  expect(validationMessage(error)).toBe(`value: ${expected}`);
});
