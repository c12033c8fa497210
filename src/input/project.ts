/** What the collector, the commands and the console must agree on about projects. */

/** The project of the `RUNLIGHT_*_KEYS`, and the only one of an installation that names no other. */
export const DEFAULT_PROJECT = "default";

/** The request header by which a caller who may use several projects chooses one. */
export const PROJECT_HEADER = "runlight-project";

/** A name becomes part of a folder's and a database's name, so it has one letter case and no other punctuation. */
export const PROJECT_NAME = /^[a-z][a-z0-9_-]{0,39}$/;

export const PROJECT_NAME_RULE =
  "a project's name starts with a lower-case letter, and has at most 40 lower-case letters, digits, - and _";

/** The name of a project's own database or ClickHouse user, given the name that `default` uses. */
export const nameInProject = (name: string, project: string): string =>
  project === DEFAULT_PROJECT ? name : `${name}_${project.replaceAll("-", "_")}`;

/** What a printed command ends with, so that it stays in the project. */
export const projectFlag = (project: string): string => (project === DEFAULT_PROJECT ? "" : ` --project ${project}`);
