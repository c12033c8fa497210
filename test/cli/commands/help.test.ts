import { Command } from "commander";
import { expect, test } from "vitest";

const modules = Object.values(import.meta.glob("../../../cli/commands/*.ts", { eager: true }));
const commands = modules
  .flatMap(Object.values)
  .filter((value) => value instanceof Command)
  .flatMap((command) => [command, ...command.commands]);

test("every command, argument and flag has a help text", () => {
  const texts = commands.flatMap((command) => [
    [`${command.name()} summary`, command.summary()],
    [`${command.name()} description`, command.description()],
    ...[...command.registeredArguments, ...command.options].map((part) => [
      `${command.name()} ${part.name()}`,
      part.description,
    ]),
  ]);
  expect(texts.map(([name]) => name)).toContain("serve spool-limit");
  expect(texts.filter(([, text]) => !text).map(([name]) => name)).toEqual([]);
});
