import { Command, InvalidArgumentError, Option } from "commander";
import type { Warned } from "../../collector/api/unknown-labels.ts";
import { formatTime, localZone } from "../../src/input/time.ts";
import { dollars, formatDuration } from "../../src/reports/document/numbers.ts";
import { RUN_FILTERS, RUN_ORDERS, type RunList, type RunSummary } from "../../src/reports/run-list.ts";
import { BLAMES, CLUSTERS, VERDICTS } from "../../src/runs/finding.ts";
import { ENDINGS, SOURCES } from "../../src/runs/run.ts";
import { Client } from "../client.ts";
import { wholeNumber } from "../flag-parsers.ts";
import { plural, print, printJson, table, warn } from "../terminal.ts";

type Flags = { from: string; to: string; zone: string; search?: string; errorClass?: string[]; json?: boolean };

/** A slip in one of these would otherwise match nothing, which reads as good news. */
const CHOICES: Partial<Record<(typeof RUN_FILTERS)[number], readonly string[]>> = {
  source: SOURCES,
  blame: BLAMES,
  cluster: CLUSTERS,
  ending: ENDINGS,
  verdict: VERDICTS,
};

export const runsCommand = new Command("runs")
  .description("list runs; a filter given several times matches any of its values")
  .option("--from <time>", "under way at or after this: 2h, yesterday, 2026-03-01 14:30", "24h")
  .option("--to <time>", "and at or before this", "now")
  .option("--zone <zone>", "for times that name none, and for the output", localZone())
  .option("--failed", "known to have failed")
  .option("--suspect", "probably failed; with --failed, either")
  .option("--search <text>", "an id, a name, or words of a finding");
for (const name of RUN_FILTERS) {
  const choices = CHOICES[name];
  const listed = choices?.join(", ") ?? "";
  runsCommand.option(`--${name.replace("_", "-")} <name>`, listed, (value: string, earlier: string[] = []) => {
    if (choices && !choices.includes(value)) throw new InvalidArgumentError(`Expected one of ${listed}.`);
    return [...earlier, value];
  });
}
runsCommand
  .addOption(new Option("--sort <order>").choices(RUN_ORDERS).default("newest"))
  .option("--limit <count>", "", wholeNumber(1, 10_000), 50)
  .option("--json", "print {runs, total}")
  .action(async ({ json, search, errorClass, ...flags }: Flags) => {
    const filter = { ...flags, q: search, error_class: errorClass };
    const list = await new Client().get<RunList & Warned>("/api/v1/runs", filter);
    for (const warning of list.warnings ?? []) warn(`warning: ${warning}`);
    if (json) return printJson(list);
    if (list.total === 0) {
      const isNamed = errorClass || RUN_FILTERS.some((name) => name in flags);
      const advice = isNamed ? "Names must match exactly; for older runs" : "For older ones";
      return print(`No run matches from ${flags.from} to ${flags.to}. ${advice}, widen --from.`);
    }
    const rows = list.runs.map((run) => [
      run.run_id,
      formatTime(run.started_at, flags.zone),
      run.agent,
      resultLabel(run),
      formatDuration(run.duration_ms),
      run.step_count,
      dollars(run.cost_usd),
      run.labels.join(", "),
    ]);
    print(
      table(["run", `started (${flags.zone})`, "agent", "result", "took", "steps", "cost", "labels"], rows).join("\n"),
    );
    if (list.total > rows.length) print(`${rows.length} of ${plural(list.total, "run")}; --limit shows more.`);
  });

/** The four columns of how a run went, in a word. */
export function resultLabel({ failed, suspect, ending, verdict }: RunSummary): string {
  if (failed || suspect) return failed ? "FAILED" : "suspect";
  return ending === "normal" ? (verdict === "pass" ? "passed" : "unchecked") : ending;
}
