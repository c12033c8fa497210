import { readFile } from "node:fs/promises";
import { parse } from "yaml";
import { z } from "zod";
import { objectivesSchema, peopleSchema } from "../dashboards/settings.ts";
import { policySchema } from "../src/detectors/policy.ts";
import { errorMessage, UserError } from "../src/input/errors.ts";
import { parseFileValue } from "../src/input/file-values.ts";
import { decodeText } from "../src/input/text-encoding.ts";
import { validationMessage } from "../src/input/validation.ts";
import { expandVariables } from "../src/input/variables.ts";
import { pricesSchema } from "../src/pricing/prices.ts";
import { redactionSchema } from "../src/redaction/settings.ts";
import { limitsSchema } from "../src/reports/gate/limits.ts";
import { retentionSchema } from "../src/store/retention.ts";
import { namingErrors } from "./alerting/rules.ts";
import { alertingSchema } from "./alerting/settings.ts";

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
  alerting: section(alertingSchema),
});

export type Config = z.infer<typeof configSchema>;

/**
 * Reads the config file, which is YAML or JSON. Without one, everything has its default. Only `serve` notifies, so
 * the other commands skip the receivers and their routes, and do not need the variables that hold the secrets.
 */
export async function loadConfig(path: string | undefined, { notifies = false } = {}): Promise<Config> {
  let content: unknown;
  try {
    content =
      path === undefined ? {} : parse(decodeText(await readFile(path)).replace(/\r\n?/g, "\n"), { merge: true });
  } catch (error) {
    throw new UserError(
      `cannot read the config file ${path}: ${errorMessage(error).split("\n")[0]?.replace(/:$/, "")}`,
    );
  }
  try {
    const config = parseFileValue(
      configSchema,
      expandVariables(notifies ? content : withoutReceivers(content), process.env) ?? {},
    );
    const issues = namingErrors(config).map((issue) => ({ code: "custom" as const, ...issue }));
    if (issues.length > 0) throw new z.ZodError(issues);
    config.alerting.time_zone ??= config.objectives.time_zone;
    return config;
  } catch (error) {
    throw new UserError(`${path}: ${error instanceof z.ZodError ? validationMessage(error) : errorMessage(error)}`);
  }
}

function withoutReceivers(content: unknown): unknown {
  const file = z.looseObject({ alerting: z.looseObject({}) }).safeParse(content).data;
  if (!file) return content;
  const { receivers, routes, external_url, ...alerting } = file.alerting;
  return { ...file, alerting };
}
