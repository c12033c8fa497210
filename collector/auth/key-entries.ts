/** The ways to list a key, in the config file and in the `RUNLIGHT_*_KEYS`. No message here may quote a key. */
import { z } from "zod";
import { UserError } from "../../src/input/errors.ts";
import { plainWording, validationMessage } from "../../src/input/validation.ts";
import { parseJson } from "../../src/otlp/attributes.ts";

export interface KeyEntry {
  key: string;
  /** What the audit log, silences and problems record for the key. */
  name?: string;
  /** False denies the key content. */
  content?: boolean;
}

const keysIn = (text: string): string[] => text.split(",").flatMap((key) => key.trim() || []);

const EMPTY_KEY = "a key must not be empty";
const hasKey = (text: string): boolean => keysIn(text).length > 0;

const entrySchema = z
  .unknown()
  .refine((entry) => typeof entry !== "string" || hasKey(entry), EMPTY_KEY)
  .transform((entry): unknown => (typeof entry === "object" ? entry : { key: entry }))
  .pipe(
    z.strictObject({
      key: z.string().refine(hasKey, EMPTY_KEY),
      name: z
        .string()
        .trim()
        .regex(/^\P{C}{1,100}$/u, "expected 1 to 100 printable characters")
        .optional(),
      content: z.boolean().optional(),
    }),
  );

/** As in the `RUNLIGHT_*_KEYS`, one variable can hold several keys, so that a key is replaced without a change to the file. */
export const keyListSchema = z
  .array(entrySchema)
  .transform((entries): KeyEntry[] => entries.flatMap((entry) => keysIn(entry.key).map((key) => ({ ...entry, key }))))
  .default([]);

/**
 * A key can have any character but a comma, so a form such as `name=key` would change what some keys mean. This also
 * matches a list whose quotes a shell has removed, because its pieces would be keys that anyone can guess.
 */
const JSON_LIST = /^\W*[[{].*\b(?:key|name|content)\W{0,3}:/s;

/** Reads a variable that holds keys between commas, or the config file's list as JSON. */
export function parseKeyVariable(variable: string, text: string): KeyEntry[] {
  if (!JSON_LIST.test(text)) return keysIn(text).map((key) => ({ key }));
  const list = parseJson(text);
  if (!Array.isArray(list))
    throw new UserError(`${variable} is not a valid JSON list: write it as [{"name": "alice", "key": "…"}]`);
  const parsed = keyListSchema.safeParse(list, { error: plainWording });
  if (!parsed.success) throw new UserError(`${variable}: ${validationMessage(parsed.error)}`);
  return parsed.data;
}
