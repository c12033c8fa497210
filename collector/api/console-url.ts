import { DEFAULT_PROJECT } from "../../src/input/project.ts";

/** The address that a caller gave for the console, made to open in the project. */
export function consoleUrlIn(project: string, given: string | undefined): string | undefined {
  if (given === undefined) return undefined;
  const url = new URL(given);
  if (project !== DEFAULT_PROJECT) url.searchParams.set("project", project);
  return url.href;
}
