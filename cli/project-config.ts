import { loadConfig, type ProjectConfig, projectsIn } from "../collector/config.ts";
import { UserError } from "../src/input/errors.ts";

/**
 * The sections of one project. A file that names no projects, such as a team's own, holds for any, and then
 * `findProject` is not called.
 */
export async function loadProjectConfig(
  path: string | undefined,
  findProject: () => string | Promise<string>,
): Promise<ProjectConfig> {
  const config = await loadConfig(path);
  if (Object.keys(config.projects).length === 0) return config;
  const project = await findProject();
  const all = projectsIn(config);
  const own = all.get(project);
  if (!own) throw new UserError(`${path} has no project named ${project}: it has ${[...all.keys()].join(", ")}`);
  return own;
}
