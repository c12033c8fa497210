/**
 * Validates what people write in a file. A number or a boolean may be in quotes, as it always is when it comes from an
 * environment variable or a spreadsheet.
 *
 *     parseFileValue(z.object({ input: z.number() }), { input: "2.5" }) // { input: 2.5 }
 */
import type { z } from "zod";
import { plainWording } from "./validation.ts";

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;
const BOOLEANS = new Map([
  ["true", true],
  ["yes", true],
  ["on", true],
  ["false", false],
  ["no", false],
  ["off", false],
]);

const fileWording: z.core.$ZodErrorMap = (issue) => {
  if (issue.code === "unrecognized_keys")
    return `no setting is named ${issue.keys.map((key) => JSON.stringify(key)).join(" or ")}: check the spelling`;
  if (issue.code !== "invalid_type") return plainWording(issue);
  const { expected, input } = issue;
  if (input === null) return "has no value";
  if (expected === "number" && typeof input === "string" && /^[$\d.,%_ ]{1,20}$/.test(input))
    return `must be a plain number such as 1500 or 0.25, not "${input}"`;
  if (expected === "string" && input !== undefined)
    return typeof input === "object" ? "must be text" : "must be text: put it in quotes";
  return plainWording(issue);
};

/** Throws a `ZodError` in plain words. Text is converted in place, and only where the schema rejects it as text. */
export function parseFileValue<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  for (;;) {
    const result = schema.safeParse(value, { error: fileWording });
    if (result.success) return result.data;
    if (convertTexts(value, result.error.issues) === 0) throw result.error;
  }
}

function convertTexts(root: unknown, issues: z.core.$ZodIssue[], base: PropertyKey[] = []): number {
  let converted = 0;
  for (const issue of issues) {
    const path = [...base, ...issue.path];
    if (issue.code === "invalid_union") converted += convertTexts(root, issue.errors.flat(), path);
    const key = path.pop();
    if (issue.code !== "invalid_type" || key === undefined) continue;
    const holder = path.reduce((outer, each) => Object(outer)[each], root) as Record<PropertyKey, unknown> | undefined;
    const text = holder?.[key];
    const typed = typeof text === "string" ? asType(issue.expected, text.trim()) : undefined;
    if (!holder || typed === undefined) continue;
    holder[key] = typed;
    converted++;
  }
  return converted;
}

function asType(expected: string, text: string): number | boolean | undefined {
  if (expected === "boolean") return BOOLEANS.get(text.toLowerCase());
  return expected === "number" && NUMBER.test(text) ? Number(text) : undefined;
}
