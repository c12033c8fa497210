/** What only a project can set in the config file, and the rules for its name. No message here may quote a key. */
import { z } from "zod";
import { errorMessage } from "../../src/input/errors.ts";
import { DEFAULT_PROJECT, nameInProject, PROJECT_NAME, PROJECT_NAME_RULE } from "../../src/input/project.ts";
import { parseAddress } from "../../src/store/database.ts";
import { replacedDatabase, stagingDatabase } from "../../src/store/restore-databases.ts";
import { type AlertingSettings, isHeartbeat } from "../alerting/settings.ts";
import { keyListSchema } from "../auth/key-entries.ts";

const address = z.string().transform((text, context) => {
  try {
    return parseAddress(text);
  } catch (error) {
    context.addIssue({ code: "custom", message: errorMessage(error) });
    return z.NEVER;
  }
});

/** Only `serve` reads these, so the other commands do not need the variables that hold them. */
export const PROJECT_SECRETS = {
  ingest_keys: keyListSchema,
  read_keys: keyListSchema,
  write_keys: keyListSchema,
  admin_keys: keyListSchema,
  /** The project's own read-only user on an external server. */
  clickhouse_reader: address.optional(),
};

/** Fits the section `alerting` to one project. */
export function alertingOf(project: string, settings: AlertingSettings, sharesReceivers: boolean): AlertingSettings {
  // The alerts of `default` have no label `project`, and an absent label matches the empty text.
  const routes = settings.routes.map((route) =>
    project === DEFAULT_PROJECT && route.match.project === DEFAULT_PROJECT
      ? { ...route, match: { ...route.match, project: "" } }
      : route,
  );
  // Any request resets a dead man's switch, so a second project's heartbeat would hide that the first has stopped.
  const receivers = Object.entries(settings.receivers).filter(([, each]) => !(sharesReceivers && isHeartbeat(each)));
  return { ...settings, routes, receivers: Object.fromEntries(receivers) };
}

/** Returns why a project cannot have this name, or undefined. */
export function projectNameError(name: string, earlierNames: string[]): string | undefined {
  if (!PROJECT_NAME.test(name)) return PROJECT_NAME_RULE;
  const database = nameInProject("", name);
  const restoreSuffix = [stagingDatabase(""), replacedDatabase("")].find((suffix) => database.endsWith(suffix));
  if (restoreSuffix)
    return `a restore uses the databases whose names end in ${restoreSuffix}: give the project another name`;
  const similar = earlierNames.find((other) => nameInProject("", other) === database);
  return similar && `it would share a database with ${similar}, because - becomes _ there: rename one of them`;
}
