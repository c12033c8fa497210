import { createHash } from "node:crypto";

/** What one project's objects are called in Grafana. No two projects share a name, so all of them fit in one Grafana. */
export interface GrafanaNames {
  /** Of the files, and of the folder that holds the dashboards' files. */
  file: string;
  /** The uid of the data source, and the tag by which the dashboards list each other. */
  key: string;
  /** The uid of a dashboard or an alert rule. */
  uid(id: string): string;
  /** Adds the project to the title of a data source, a provider, a dashboard or a group of rules. */
  title(text: string): string;
  /** Grafana tells alerts apart by their labels, and a rule has the same title in every project. */
  labels: Record<string, string>;
}

/** A uid has at most 40 characters, and this leaves 18 for the id. */
const MAX_NAME_IN_UID = 12;

/** Without a project, these are the names of the project `default`. */
export function grafanaNames(project?: string): GrafanaNames {
  if (project === undefined)
    return { file: "runlight", key: "runlight", uid: (id) => `runlight-${id}`, title: (text) => text, labels: {} };
  const hash = createHash("sha256").update(project).digest("hex").slice(0, 6);
  const key = `runlight_${project.length <= MAX_NAME_IN_UID ? project : project.slice(0, MAX_NAME_IN_UID - hash.length) + hash}`;
  return {
    file: `runlight-${project}`,
    key,
    // No id has an underscore, so a uid cannot be read as another project's.
    uid: (id) => `${key}_${id}`,
    title: (text) => `${text} (${project})`,
    labels: { project },
  };
}
