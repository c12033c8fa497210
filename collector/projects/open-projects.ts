import { DEFAULT_PROJECT } from "../../src/input/project.ts";
import type { Collector } from "../collector.ts";
import type { ProjectConfig } from "../config.ts";
import { StopSteps } from "../runtime/stop-steps.ts";
import type { Addresses } from "./addresses.ts";
import { openProject, type ProjectOptions } from "./open-project.ts";

export interface OpenProject {
  collector: Collector;
  /** The steps that stop this project alone. */
  steps: StopSteps;
}

type Shared = Omit<ProjectOptions, "project" | "config" | "addresses" | "otherDatabases" | "main">;

/** Opens `default`, and then the other projects side by side. */
export async function openProjects(
  configs: ReadonlyMap<string, ProjectConfig>,
  addressesOf: (project: string) => Addresses,
  shared: Shared,
  onStop: StopSteps,
): Promise<OpenProject[]> {
  const names = [...configs.keys()];
  const stops: (() => Promise<void>)[] = [];
  // They stop side by side too, so that an outage of ClickHouse is waited out once.
  onStop.add(() => Promise.all(stops.map((stop) => stop())));

  async function open(project: string, main?: Collector): Promise<OpenProject> {
    const steps = new StopSteps();
    const config = configs.get(project) as ProjectConfig;
    const otherDatabases = names.filter((name) => name !== project).map((name) => addressesOf(name).reader.database);
    const opening = openProject(
      { ...shared, project, config, addresses: addressesOf(project), otherDatabases, main },
      steps,
    );
    // If another project fails first, this one is still adding its steps.
    stops.push(() => Promise.allSettled([opening]).then(() => steps.run()));
    return { collector: await opening, steps };
  }

  const main = await open(DEFAULT_PROJECT);
  const others = names.filter((name) => name !== DEFAULT_PROJECT).map((name) => open(name, main.collector));
  return [main, ...(await Promise.all(others))];
}
