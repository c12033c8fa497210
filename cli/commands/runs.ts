import { Command, Option } from "commander";
import type { RunList } from "../../collector/api/schemas/runs.ts";
import { formatTime } from "../../src/input/time.ts";
import { samplingNote } from "../../src/output/figures.ts";
import { formatDuration } from "../../src/reports/document/numbers.ts";
import type { RunSummary } from "../../src/reports/run-list.ts";
import { RUN_FILTERS, RUN_ORDERS } from "../../src/runs/run-filter.ts";
import { Client } from "../client.ts";
import { wholeNumber } from "../flag-parsers.ts";
import { queryOf, type RunFilterFlags, withRunFilters } from "../run-filter-flags.ts";
import { plural, print, printJson, table, warn } from "../terminal.ts";
import { matchLine, searchWithProgress } from "../text-search.ts";
import { costOf } from "../totals.ts";

export const runsCommand = new Command("runs")
  .summary("list agent runs")
  .description(
    "List agent runs. A run must match all the filters that you give. If you repeat a filter, the run may match any of its values.",
  );
withRunFilters(runsCommand, { verb: "list" })
  .addOption(
    new Option("--sort <order>", "the order of the list; duration, cost and steps put the highest first")
      .choices(RUN_ORDERS)
      .default("newest"),
  )
  .option("--limit <count>", "the maximum number of runs to list", wholeNumber(1, 10_000), 50)
  .option("--json", "print the list as JSON: {runs, total, estimated_total}")
  .action(async ({ json, ...flags }: RunFilterFlags) => {
    const filter = queryOf(flags);
    const client = new Client();
    const list = await ("text" in filter
      ? searchWithProgress(client, filter)
      : client.get<RunList>("/api/v1/runs", filter));
    for (const warning of list.warnings ?? []) warn(`warning: ${warning}`);
    if (json) return printJson(list);
    if (list.total === 0) {
      if (list.coverage && list.coverage.searched < list.coverage.runs) return print("No run had matched yet.");
      const isNamed = [...RUN_FILTERS, "where"].some((name) => name in filter);
      const advice = isNamed ? " Names must match exactly." : "";
      return print(
        `No run matches from ${flags.from} to ${flags.to}.${advice} Set an earlier --from to include older runs.`,
      );
    }
    const hasUsers = list.runs.some((run) => run.user_id !== "");
    const rows = list.runs.map((run) => [
      run.run_id,
      formatTime(run.started_at, flags.zone),
      run.agent,
      ...(hasUsers ? [run.user_id] : []),
      resultLabel(run),
      formatDuration(run.duration_ms),
      run.step_count,
      costOf(run),
      run.labels.join(", "),
      run.problem_id && (run.problems[0]?.title ?? ""),
    ]);
    const names = hasUsers ? ["agent", "user"] : ["agent"];
    const columns = [
      "run",
      `started (${flags.zone})`,
      ...names,
      "result",
      "took",
      "steps",
      "cost",
      "labels",
      "problem",
    ];
    const lines = table(columns, rows).flatMap((line, index) => {
      const match = list.runs[index - 1]?.match;
      return match ? [line, matchLine(match)] : line;
    });
    print(lines.join("\n"));
    if (list.total > rows.length)
      print(`Showing ${rows.length} of ${plural(list.total, "run")}. Raise --limit to see more.`);
    if (samplingNote(list)) print(samplingNote(list));
  });

/** Sums up the columns `failed`, `suspect`, `ending` and `verdict` in one word. */
export function resultLabel({ failed, suspect, ending, verdict }: RunSummary): string {
  if (failed || suspect) return failed ? "FAILED" : "suspect";
  return ending === "normal" ? (verdict === "pass" ? "passed" : "unchecked") : ending;
}
