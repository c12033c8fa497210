import type { Logger } from "pino";
import { DEFAULT_PROJECT } from "../src/input/project.ts";
import type { Keys } from "./auth/keys.ts";
import type { SignIn } from "./auth/sign-in/sign-in.ts";
import type { Collector } from "./collector.ts";
import type { FileConfig } from "./config.ts";
import { ApiError } from "./http/api-error.ts";
import type { Settings } from "./settings.ts";

/** What all the projects of a process share. A route never sees it, and gets its caller's `Collector` instead. */
export interface Installation {
  settings: Settings;
  config: FileConfig;
  keys: Keys;
  /** Present if the config file has `sign_in`. */
  signIn?: SignIn;
  log: Logger;
  /** By name, with `default` first. */
  projects: ReadonlyMap<string, Collector>;
}

export function projectNamed({ projects }: Installation, name: string): Collector {
  const collector = projects.get(name);
  if (!collector) throw new ApiError(404, `there is no project named ${JSON.stringify(name.slice(0, 50))}`);
  return collector;
}

/** It also answers for a request whose project is not known. */
export const defaultProject = (installation: Installation): Collector => projectNamed(installation, DEFAULT_PROJECT);
