import { type Command, Option } from "commander";
import { UserError } from "../src/input/errors.ts";
import { DEFAULT_PROJECT, PROJECT_NAME, PROJECT_NAME_RULE, projectFlag } from "../src/input/project.ts";

const CLIENT_HELP = "use this project, with a key in RUNLIGHT_ADMIN_KEYS; any other key has one project, its own";

export const projectOption = (description: string): Option =>
  new Option("--project <name>", description).env("RUNLIGHT_PROJECT");

/**
 * Gives a command and its subcommands `--project`, unless they declare it with a help text of their own. The flag sets
 * the variable, so that it also reaches the agents that `trials` and `replay` start. It is then taken out of the parsed
 * flags, because many commands send theirs as a query.
 */
export function addProjectFlag(command: Command): Command {
  if (!command.options.some(({ long }) => long === "--project")) command.addOption(projectOption(CLIENT_HELP));
  command.on("option:project", (name: string) => {
    process.env.RUNLIGHT_PROJECT = checkedName(name, "--project");
  });
  command.hook("preAction", () => {
    delete command.opts().project;
  });
  for (const subcommand of command.commands) addProjectFlag(subcommand);
  return command;
}

export function checkedName(name: string, source: string): string {
  if (!PROJECT_NAME.test(name)) throw new UserError(`${source}: ${PROJECT_NAME_RULE}`);
  return name;
}

/** The project that `--project` or its variable names, if any. */
export function chosenProject(): string | undefined {
  const name = process.env.RUNLIGHT_PROJECT;
  return name ? checkedName(name, "RUNLIGHT_PROJECT") : undefined;
}

/** The end of a command that is printed for the user to run next, so that it stays in the project. */
export function projectWords(): string {
  return projectFlag(chosenProject() ?? DEFAULT_PROJECT);
}
