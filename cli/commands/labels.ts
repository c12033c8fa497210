import { Command } from "commander";
import type { LabelList, LabelPrecision } from "../../collector/api/schemas/reviews.ts";
import { Client } from "../client.ts";
import { type FindingFlags, withFindingFilters } from "../finding-flags.ts";
import { print, printJson, table, warn } from "../terminal.ts";

const percent = (share: number): string => `${Math.round(100 * share)}%`;

function publishedText({ published }: LabelPrecision): string {
  if (!published) return "-";
  const { precision, sample, method } = published;
  return precision === null ? "not measured" : `${percent(precision)} of ${sample}, ${method}`;
}

export const labelsCommand = withFindingFilters(
  new Command("labels")
    .summary("show how often each label is right on your traffic")
    .description("Show each label's precision in your reviews, with its 95% interval, beside the published figure."),
)
  .option("--all", "also list the built-in labels that have no findings")
  .option("--json", "print all labels as JSON: {labels}")
  .action(async ({ json, all, ...selection }: FindingFlags) => {
    const list = await new Client().get<LabelList>("/api/v1/labels", selection);
    for (const warning of list.warnings ?? []) warn(`warning: ${warning}`);
    if (json) return printJson(list);
    const labels = list.labels.filter(({ findings }) => all || findings > 0);
    if (labels.length === 0) return print("No run in this time range has a finding and matches the filters.");
    const rows = labels.map((row) => [
      row.label,
      row.findings,
      row.reviewed,
      row.precision === null ? "-" : percent(row.precision),
      row.interval?.map(percent).join(" to ") ?? "-",
      publishedText(row),
    ]);
    print(...table(["label", "findings", "reviewed", "precision", "95% interval", "published"], rows, ["precision"]));
    if (labels.every(({ reviewed }) => reviewed === 0))
      print("", 'Nothing is reviewed yet. Use the Labels page of the console, or "runlight reviews --queue".');
  });
