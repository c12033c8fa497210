import { readFile } from "node:fs/promises";
import { errorMessage, UserError } from "../../src/input/errors.ts";
import { decodeText } from "../../src/input/text-encoding.ts";

export interface Task {
  id: string;
  /** The task's line in the file. */
  json: string;
}

/**
 * Reads JSON Lines in which each object has a `task_id` or an `id`. The whole file is validated before any trial
 * starts.
 */
export async function readTasks(path: string): Promise<Task[]> {
  const bytes = await readFile(path).catch((error) => {
    throw new UserError(
      `cannot read the tasks in ${path}: ${error.code === "ENOENT" ? "no such file" : errorMessage(error)}`,
    );
  });
  const tasks = new Map<string, Task>();
  for (const [index, line] of decodeText(bytes).split("\n").entries()) {
    const json = line.trim();
    if (json === "") continue;
    const lineError = (problem: string) => new UserError(`${path}, line ${index + 1}: ${problem}`);
    if (json.startsWith("[")) throw lineError("this is an array; write one task on each line, as `jq -c '.[]'` does");
    let task: { task_id?: unknown; id?: unknown } | null;
    try {
      task = JSON.parse(json);
    } catch (error) {
      throw lineError(`each line must be a JSON object (${errorMessage(error)})`);
    }
    const given = task?.task_id ?? task?.id;
    const id = typeof given === "string" || typeof given === "number" ? String(given).trim() : "";
    if (id === "") throw lineError('a task needs an "id" or a "task_id", as in {"id": "refund-17"}');
    if (id.length > 200 || /[\p{Cc}\p{Cs}]/u.test(id))
      throw lineError("an id must be printable, and at most 200 characters");
    if (tasks.has(id)) throw lineError(`the id ${id} is already used by another task`);
    tasks.set(id, { id, json });
  }
  if (tasks.size === 0) throw new UserError(`${path} contains no tasks`);
  return [...tasks.values()];
}
