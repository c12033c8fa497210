import { readFile } from "node:fs/promises";
import { parse } from "yaml";
import { z } from "zod";
import { objectivesSchema, peopleSchema } from "../dashboards/settings.ts";
import { policySchema } from "../src/detectors/policy.ts";
import { errorMessage, UserError } from "../src/input/errors.ts";
import { decodeText } from "../src/input/text-encoding.ts";
import { validationMessage } from "../src/input/validation.ts";
import { pricesSchema } from "../src/pricing/prices.ts";
import { redactionSchema } from "../src/redaction/settings.ts";
import { limitsSchema } from "../src/reports/gate/limits.ts";
import { retentionSchema } from "../src/store/retention.ts";

/** A section that is left out, or left empty, has its defaults. */
const section = <Schema extends z.ZodType>(schema: Schema, empty: object = {}) =>
  z.preprocess((value) => value ?? empty, schema);

const configSchema = z.strictObject({
  prices: section(pricesSchema, []),
  policy: section(policySchema),
  redaction: section(redactionSchema),
  retention: section(retentionSchema),
  objectives: section(objectivesSchema),
  people: section(peopleSchema),
  gate: section(limitsSchema),
});

export type Config = z.infer<typeof configSchema>;

/** Reads the config file, which is YAML or JSON. Without one, everything has its default. */
export async function loadConfig(path: string | undefined): Promise<Config> {
  let content: unknown;
  try {
    content = path === undefined ? {} : parse(decodeText(await readFile(path)), { merge: true });
  } catch (error) {
    throw new UserError(
      `cannot read the config file ${path}: ${errorMessage(error).split("\n")[0]?.replace(/:$/, "")}`,
    );
  }
  const config = configSchema.safeParse(content ?? {});
  if (!config.success) throw new UserError(`${path}: ${validationMessage(config.error)}`);
  return config.data;
}
