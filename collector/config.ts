import { readFile } from "node:fs/promises";
import { parse } from "yaml";
import { z } from "zod";
import { objectivesSchema, peopleSchema } from "../dashboards/settings.ts";
import { policySchema, policySchemaWith } from "../src/detectors/policy.ts";
import { errorMessage, UserError } from "../src/input/errors.ts";
import { parseFileValue } from "../src/input/file-values.ts";
import { DEFAULT_PROJECT } from "../src/input/project.ts";
import { decodeText } from "../src/input/text-encoding.ts";
import { validationMessage } from "../src/input/validation.ts";
import { expandVariables } from "../src/input/variables.ts";
import { judgeSchema } from "../src/judge/settings.ts";
import { pricesSchema } from "../src/pricing/prices.ts";
import { redactionSchema } from "../src/redaction/settings.ts";
import { limitsSchema } from "../src/reports/gate/limits.ts";
import { retentionSchema } from "../src/store/retention.ts";
import { namingErrors } from "./alerting/rules.ts";
import { alertingSchema } from "./alerting/settings.ts";
import { signInSchema, unknownProjectErrors } from "./auth/sign-in/settings.ts";
import { ingestLimitsSchema } from "./ingest/limits.ts";
import { alertingOf, PROJECT_SECRETS, projectNameError } from "./projects/settings.ts";

/** A section that is left out, or left empty, has its defaults. */
const section = <Schema extends z.ZodType>(schema: Schema, empty: object = {}) =>
  z.preprocess((value) => value ?? empty, schema);

/** The sections that a project inherits from the file, unless it has its own. */
const configSchema = z.strictObject({
  prices: section(pricesSchema, []),
  policy: section(policySchema),
  redaction: section(redactionSchema),
  retention: section(retentionSchema),
  limits: section(ingestLimitsSchema),
  objectives: section(objectivesSchema),
  people: section(peopleSchema),
  gate: section(limitsSchema),
  alerting: section(alertingSchema),
  /** With `false`, a project does not inherit the file's judge. */
  judge: z.preprocess((value) => (value === false || value === null ? undefined : value), judgeSchema.optional()),
});

const projectSchema = configSchema.extend(PROJECT_SECRETS);

/** What only the top of the file can set. Each project is parsed apart, together with the sections that it inherits. */
const fileSchema = configSchema.extend({
  projects: section(z.record(z.string(), section(z.looseObject({})))),
  sign_in: signInSchema.optional(),
});

export type Config = z.infer<typeof configSchema>;
export type ProjectConfig = z.infer<typeof projectSchema> & {
  /** Both this project and `default` have the file's `alerting`. */
  sharesReceivers?: boolean;
};

/** The config of the project `default`, with what belongs to the whole installation. `projects` holds the others. */
export type FileConfig = ProjectConfig &
  Omit<z.infer<typeof fileSchema>, "projects"> & { projects: Record<string, ProjectConfig> };

/** Every project by its name, with `default` first. */
export const projectsIn = (config: FileConfig): Map<string, ProjectConfig> =>
  new Map([[DEFAULT_PROJECT, config], ...Object.entries(config.projects)]);

/** Whether the file alone makes callers identify themselves. */
export const isProtected = (config: FileConfig): boolean =>
  config.sign_in !== undefined ||
  [...projectsIn(config).values()].some((own) =>
    [own.ingest_keys, own.read_keys, own.write_keys, own.admin_keys].some((keys) => keys.length > 0),
  );

/**
 * Reads the config file, which is YAML or JSON. Without one, everything has its default. Only `serve` notifies and
 * checks keys, so the other commands skip those settings, and do not need the variables that hold the secrets.
 */
export async function loadConfig(path: string | undefined, { notifies = false } = {}): Promise<FileConfig> {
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
    const needed = notifies ? content : withoutSecrets(withoutSignIn(content));
    return parseConfig(expandVariables(needed, process.env) ?? {}, questionLabelsIn(content));
  } catch (error) {
    throw new UserError(`${path}: ${error instanceof z.ZodError ? validationMessage(error) : errorMessage(error)}`);
  }
}

/** The questions of every judge in the file count, because a project can inherit the policy without the judge. */
function questionLabelsIn(content: unknown): string[] {
  const projects = z.object({ projects: z.record(z.string(), z.unknown()) }).safeParse(content).data?.projects;
  const withQuestions = z.object({ judge: z.object({ questions: z.record(z.string(), z.unknown()) }) });
  return [content, ...Object.values(projects ?? {})].flatMap((sections) =>
    Object.keys(withQuestions.safeParse(sections).data?.judge.questions ?? {}),
  );
}

function parseConfig(content: unknown, questionLabels: string[]): FileConfig {
  const policy = section(policySchemaWith(questionLabels));
  const file = parseSections(fileSchema.extend({ policy }), content, []);
  const inherited = Object.fromEntries(
    Object.entries(content as object).filter(([name]) => Object.hasOwn(configSchema.shape, name)),
  );
  const inheritsAlerting = (name: string) => !Object.hasOwn(file.projects[name] ?? {}, "alerting");
  const parseProject = (name: string): ProjectConfig => {
    const config = parseSections(projectSchema.extend({ policy }), { ...inherited, ...file.projects[name] }, [
      "projects",
      name,
    ]);
    // All projects have one console.
    config.alerting.external_url ??= file.alerting.external_url ?? file.sign_in?.url;
    const sharesReceivers = name !== DEFAULT_PROJECT && [name, DEFAULT_PROJECT].every(inheritsAlerting);
    return { ...config, alerting: alertingOf(name, config.alerting, sharesReceivers), sharesReceivers };
  };
  const names = Object.keys(file.projects).filter((name) => name !== DEFAULT_PROJECT);
  for (const [index, name] of names.entries()) {
    const message = projectNameError(name, names.slice(0, index));
    if (message) throw new z.ZodError([{ code: "custom", path: ["projects", name], message }]);
  }
  const issues = file.sign_in ? unknownProjectErrors(file.sign_in, [DEFAULT_PROJECT, ...names]) : [];
  if (issues.length > 0) throw new z.ZodError(issues.map((issue) => ({ code: "custom", ...issue })));
  const projects = Object.fromEntries(names.map((name) => [name, parseProject(name)]));
  return { ...file, ...parseProject(DEFAULT_PROJECT), projects };
}

/** `path` is where the sections are in the file. */
function parseSections<Parsed extends Config>(schema: z.ZodType<Parsed>, content: unknown, path: string[]): Parsed {
  try {
    const config = parseFileValue(schema, content);
    const issues = namingErrors(config).map((issue) => ({ code: "custom" as const, ...issue }));
    if (issues.length > 0) throw new z.ZodError(issues);
    config.alerting.time_zone ??= config.objectives.time_zone;
    return config;
  } catch (error) {
    if (!(error instanceof z.ZodError)) throw error;
    throw new z.ZodError(error.issues.map((issue) => ({ ...issue, path: [...path, ...issue.path] })));
  }
}

function withoutSignIn(content: unknown): unknown {
  const file = z.looseObject({}).safeParse(content).data;
  if (!file) return content;
  const { sign_in, ...rest } = file;
  return rest;
}

function withoutSecrets(content: unknown): unknown {
  const file = z.looseObject({ projects: z.record(z.string(), z.looseObject({}).nullable()) }).safeParse(content).data;
  if (!file) return withoutEndpoints(content);
  const projects = Object.entries(file.projects).map(([name, project]) => {
    const kept = Object.entries(project ?? {}).filter(([key]) => !Object.hasOwn(PROJECT_SECRETS, key));
    return [name, withoutEndpoints(Object.fromEntries(kept))];
  });
  return withoutEndpoints({ ...file, projects: Object.fromEntries(projects) });
}

/** Leaves out what only `serve` calls: the receivers and the judge. */
function withoutEndpoints(content: unknown): unknown {
  const file = z.looseObject({ alerting: z.looseObject({}).nullish() }).safeParse(content).data;
  if (!file) return content;
  const { judge, ...sections } = file;
  if (!file.alerting) return sections;
  const { receivers, routes, external_url, ...alerting } = file.alerting;
  return { ...sections, alerting };
}
