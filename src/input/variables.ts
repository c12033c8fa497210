import { z } from "zod";
import { UserError } from "./errors.ts";

const VARIABLE = /\$(\$?)\{([A-Za-z_]\w*)\}/g;

/**
 * Replaces `${NAME}` with an environment variable in every string of a parsed file, so no value can change the file's
 * structure. `$${NAME}` stands for the text `${NAME}`.
 */
export function expandVariables(value: unknown, variables: NodeJS.ProcessEnv, path: PropertyKey[] = []): unknown {
  if (Array.isArray(value)) return value.map((each, index) => expandVariables(each, variables, [...path, index]));
  if (typeof value === "object" && value !== null) {
    return Object.fromEntries(
      Object.entries(value).map(([key, each]) => [key, expandVariables(each, variables, [...path, key])]),
    );
  }
  if (typeof value !== "string") return value;
  return value.replace(VARIABLE, (whole, isEscaped, name) => {
    if (isEscaped) return whole.slice(1);
    const found = variables[name];
    if (typeof found === "string") return found;
    throw new UserError(`${z.core.toDotPath(path)}: the environment variable ${name} is not set`);
  });
}
