import { loadConfig, type ProjectConfig, projectsIn } from "../collector/config.ts";
import { UserError } from "../src/input/errors.ts";
import { DEFAULT_PROJECT } from "../src/input/project.ts";
import { chosenProject } from "./project-flag.ts";

/**
 * The sections of the chosen project. A file that names no projects, such as a team's own, holds for whichever is
 * chosen.
 */
export async function loadProjectConfig(path: string | undefined): Promise<ProjectConfig> {
  const config = await loadConfig(path);
  if (Object.keys(config.projects).length === 0) return config;
  const project = chosenProject() ?? DEFAULT_PROJECT;
  const own = projectsIn(config).get(project);
  if (!own) throw noSuchProject(path, project, Object.keys(config.projects));
  return own;
}

export const noSuchProject = (path: string | undefined, project: string, names: string[]): UserError =>
  new UserError(
    `${path} has no project named ${project}: it has ${[...new Set([DEFAULT_PROJECT, ...names])].join(", ")}`,
  );
