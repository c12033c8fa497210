import { Command, InvalidArgumentError, Option } from "commander";
import type { RunList } from "../../collector/api/schemas/runs.ts";
import { formatTime } from "../../src/input/time.ts";
import { dollars, formatDuration } from "../../src/reports/document/numbers.ts";
import type { RunSummary } from "../../src/reports/run-list.ts";
import { BLAMES, CLUSTERS, VERDICTS } from "../../src/runs/finding.ts";
import { ENDINGS, SOURCES } from "../../src/runs/run.ts";
import { RUN_FILTERS, RUN_ORDERS } from "../../src/runs/run-filter.ts";
import { Client } from "../client.ts";
import { wholeNumber } from "../flag-parsers.ts";
import { zoneOption } from "../report-output.ts";
import { plural, print, printJson, table, warn } from "../terminal.ts";

type Filter = (typeof RUN_FILTERS)[number];
type Flags = { from: string; to: string; zone: string; search?: string; errorClass?: string[]; json?: boolean };

/** These filters are validated, because a typing mistake would match no run and look like good news. */
const CHOICES: Partial<Record<Filter, readonly string[]>> = {
  source: SOURCES,
  blame: BLAMES,
  cluster: CLUSTERS,
  ending: ENDINGS,
  verdict: VERDICTS,
};

const FILTER_HELP: Record<Filter, string> = {
  environment: "list only runs in this deployment environment",
  service: "list only runs of this service",
  agent: "list only runs of this agent",
  model: "list only runs that called this model",
  release: "list only runs of this release",
  source: "list only runs from this source",
  label: "list only runs that have a finding with this label, such as loop",
  cause: "list only runs whose first cause has this label",
  blame: "list only runs whose first cause is blamed on this party",
  cluster: "list only runs whose first cause is in this group of labels",
  ending: "list only runs that ended in this way",
  verdict: "list only runs whose checks gave this result",
  tool: "list only runs that called this tool",
  provider: "list only runs that called this model provider",
  error_class: "list only runs in which a step had this class of error, such as rate_limit",
  task: "list only runs of the test task with this id",
  user: "list only runs of the user with this id",
  conversation: "list only runs in the conversation with this id",
};

export const runsCommand = new Command("runs")
  .summary("list agent runs")
  .description(
    "List agent runs. A run must match all the filters that you give. If you repeat a filter, the run may match any of its values.",
  )
  .option(
    "--from <time>",
    'list runs that were in progress at or after this time, such as 2h, yesterday or "2026-03-01 14:30"',
    "24h",
  )
  .option("--to <time>", "list runs that started at or before this time", "now")
  .addOption(zoneOption())
  .option("--failed", "list only runs that are known to have failed")
  .option("--suspect", "list only runs that probably failed; with --failed, list both kinds")
  .option("--search <text>", "list only runs with this text in an id, a name or a finding's message");
for (const name of RUN_FILTERS) {
  const choices = CHOICES[name];
  const listed = choices?.join(", ") ?? "";
  const help = choices ? `${FILTER_HELP[name]} (choices: ${listed})` : FILTER_HELP[name];
  runsCommand.option(`--${name.replace("_", "-")} <name>`, help, (value: string, earlier: string[] = []) => {
    if (choices && !choices.includes(value)) throw new InvalidArgumentError(`Expected one of ${listed}.`);
    return [...earlier, value];
  });
}
runsCommand
  .addOption(
    new Option("--sort <order>", "the order of the list; duration, cost and steps put the highest first")
      .choices(RUN_ORDERS)
      .default("newest"),
  )
  .option("--limit <count>", "the maximum number of runs to list", wholeNumber(1, 10_000), 50)
  .option("--json", "print the list as JSON: {runs, total}")
  .action(async ({ json, search, errorClass, ...flags }: Flags) => {
    const filter = { ...flags, q: search, error_class: errorClass };
    const list = await new Client().get<RunList>("/api/v1/runs", filter);
    for (const warning of list.warnings ?? []) warn(`warning: ${warning}`);
    if (json) return printJson(list);
    if (list.total === 0) {
      const isNamed = errorClass || RUN_FILTERS.some((name) => name in flags);
      const advice = isNamed ? " Names must match exactly." : "";
      return print(
        `No run matches from ${flags.from} to ${flags.to}.${advice} Set an earlier --from to include older runs.`,
      );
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
    if (list.total > rows.length)
      print(`Showing ${rows.length} of ${plural(list.total, "run")}. Raise --limit to see more.`);
  });

/** Sums up the columns `failed`, `suspect`, `ending` and `verdict` in one word. */
export function resultLabel({ failed, suspect, ending, verdict }: RunSummary): string {
  if (failed || suspect) return failed ? "FAILED" : "suspect";
  return ending === "normal" ? (verdict === "pass" ? "passed" : "unchecked") : ending;
}
