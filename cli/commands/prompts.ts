import { Command } from "commander";
import type { Prompt, PromptComparison, PromptList, PromptVersion } from "../../collector/api/schemas/prompts.ts";
import { formatTime } from "../../src/input/time.ts";
import { Client } from "../client.ts";
import { FIGURE_TITLES, figureCells } from "../figure-cells.ts";
import { wholeNumber } from "../flag-parsers.ts";
import { queryOf, type RunFilterFlags, withRunFilters } from "../run-filter-flags.ts";
import { plural, print, printable, printJson, table, warn } from "../terminal.ts";

export const promptsCommand = new Command("prompts")
  .summary("list the versions of a system prompt, or compare two")
  .description(
    "List the system prompts of the runs that ended in a time range, with their figures. With one hash, print that version. With two, print the difference from the first to the second.",
  )
  .argument("[hash]", "a version's prompt_hash")
  .argument("[later]", "the version to compare it with");
withRunFilters(promptsCommand, { verb: "count", byEnd: true })
  .option("--limit <count>", "the maximum number of versions to list", wholeNumber(1, 1000), 50)
  .option("--json", "print the result as JSON: {versions, version_count, notes}, or {version, baseline, diff}")
  .action(async (first: string | undefined, second: string | undefined, { json, limit, ...flags }: RunFilterFlags) => {
    const client = new Client();
    if (first === undefined) {
      const list = await client.get<PromptList>("/api/v1/prompts", { ...queryOf(flags), limit });
      for (const warning of list.warnings ?? []) warn(`warning: ${warning}`);
      return json ? printJson(list) : printList(list, flags);
    }
    const query = { ...queryOf(flags), baseline: second && first };
    const comparison = await client.get<PromptComparison>(
      `/api/v1/prompts/${encodeURIComponent(second ?? first)}`,
      query,
    );
    for (const warning of comparison.warnings ?? []) warn(`warning: ${warning}`);
    return json ? printJson(comparison) : printComparison(comparison, flags);
  });

function versionTable(versions: PromptVersion[], zone: string): string[] {
  const rows = versions.map((version) => [
    version.prompt_hash,
    version.agents.join(", "),
    version.releases.join(", "),
    ...[version.first_seen, version.last_seen].map((time) => formatTime(time, zone).slice(0, 16)),
    ...figureCells(version),
  ]);
  return table(
    ["version", "agent", "releases", `first seen (${zone})`, "last seen", ...FIGURE_TITLES],
    rows,
    FIGURE_TITLES,
  );
}

function printList({ versions, version_count, notes }: PromptList, { from, to, zone }: RunFilterFlags): void {
  if (version_count === 0) print(`No matching run from ${from} to ${to} has a recorded system prompt.`);
  else print(...versionTable(versions, zone));
  if (versions.length < version_count)
    print(
      `Showing ${versions.length} of ${plural(version_count, "version")}. Raise --limit to see those with fewer runs.`,
    );
  if (notes.length > 0) print("", ...notes.map(printable));
}

const MISSING_TEXT = {
  not_captured: "was not captured: its runs were sent with content off, so only a fingerprint is stored",
  hidden: "is hidden from you",
  expired: "has expired: its runs are older than the retention period for content",
};

const linesOf = (text: string): string => text.trimEnd().split("\n").map(printable).join("\n");

const textOf = ({ prompt_hash, content, text }: Prompt): string =>
  content === "text"
    ? `The text of ${prompt_hash}:\n${linesOf(text ?? "")}`
    : `The text of ${prompt_hash} ${MISSING_TEXT[content]}.`;

function printComparison({ version, baseline, diff }: PromptComparison, { from, to, zone }: RunFilterFlags): void {
  const prompts = baseline ? [baseline, version] : [version];
  const used = prompts.flatMap(({ figures }) => figures ?? []);
  if (used.length > 0) print(...versionTable(used, zone));
  for (const { prompt_hash, figures } of prompts)
    if (!figures) print(`No matching run from ${from} to ${to} has ${prompt_hash}.`);
  if (diff?.patch) print("", linesOf(diff.patch));
  else for (const prompt of prompts) print("", textOf(prompt));
}
