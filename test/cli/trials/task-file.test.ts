import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readTasks } from "../../../cli/trials/task-file.ts";
import { scratch } from "../../support/collector.ts";

function fileOf(text) {
  const path = join(scratch(), "tasks.jsonl");
  writeFileSync(path, text);
  return path;
}

test.each([
  ['{"id": 1}\n\n{"id": "1"}', "line 3: the id 1 is already used by another task"],
  ['{"prompt": "hello"}', 'line 1: a task needs an "id"'],
  ["{\n}", "line 1: each line must be a JSON object"],
  ['[\n{"id": 1}\n]', "line 1: this is an array"],
  ["\n", "contains no tasks"],
])("the task file %j is refused", async (text, message) => {
  await expect(readTasks(fileOf(text))).rejects.toThrow(message);
});
