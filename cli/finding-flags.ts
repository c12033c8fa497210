/** The flags that select findings, for the commands about reviews. */
import type { Command } from "commander";
import { DEFAULT_REVIEW_FROM, FINDING_FILTERS } from "../src/reviews/constants.ts";
import { whereOption } from "./flag-parsers.ts";
import { zoneOption } from "./report-output.ts";
import { withNameFilters } from "./run-filter-flags.ts";

export type FindingFlags = { zone: string; json?: boolean; [flag: string]: unknown };

const ONLY = "take only runs";

export function withFindingFilters(command: Command): Command {
  command
    .option("--from <time>", "take runs that were in progress at or after this time, such as 7d", DEFAULT_REVIEW_FROM)
    .option("--to <time>", "take runs that started at or before this time", "now")
    .addOption(zoneOption())
    .option("--label <name>", "take only the findings with this label", (label, earlier: string[] = []) => [
      ...earlier,
      label,
    ]);
  const ofRuns = FINDING_FILTERS.filter((name) => name !== "label");
  return withNameFilters(command, ofRuns, ONLY).addOption(whereOption(ONLY));
}
